"""Small inputs that several test modules share."""

import os
import pickle
import shutil
import subprocess
import sys
from datetime import date

import numpy as np
import pyarrow as pa
from deltalake import WriterProperties, write_deltalake
from hypothesis import strategies as st

from jobs.cli import main
from patent_spark.ingestion.merging import ARROW_TYPES
from patent_spark.licensing.features.featuriser import InputShape
from patent_spark.licensing.history.building import write_history
from patent_spark.licensing.history.stage import SOURCES
from patent_spark.licensing.labels.survival import label_patents
from patent_spark.licensing.ownership.stage import write_events, write_legal_status, write_parties
from patent_spark.platform.arrays import pack_vectors
from patent_spark.platform.scratch import scratch_space
from patent_spark.platform.tables import Table
from patent_spark.platform.workspace import Workspace
from patent_spark.records.schemas import CONVEYANCES, FEE_EVENTS, OWN_GROUPS, PATENTS
from patent_spark.settings import load_settings
from training.distributed.process_group import ProcessGroup
from training.licensing.context import TrainingContext
from training.licensing.data import Labels, Split
from training.streaming.plan import split_files

SHAPE = InputShape(numbers=2, text=6, cpc_classes=5, assignees=8)
day = date.fromisoformat


def command(*arguments, workspace, **settings):
    """Run a command as a user would; `label__event="sale"` is `--set label.event=sale`."""
    pairs = [f"--set={key.replace('__', '.')}={value}" for key, value in settings.items()]
    return main([*map(str, arguments), f"--workspace={workspace.root}", *pairs])


def copy_of(workspace, folder):
    """A workspace that a test may change, as `cp -a` makes it."""
    return Workspace(shutil.copytree(workspace.root, folder))


def champion_scores_elsewhere(root, patents, as_of=""):
    """What the registered champion gives in a process that knows only MLflow's database."""
    script = (
        "import pickle, sys, mlflow\n"
        "model = mlflow.pyfunc.load_model('models:/patent-spark-commercial_license@champion')\n"
        "patents, as_of = pickle.load(sys.stdin.buffer)\n"
        "pickle.dump(model.predict(patents, {'as_of': as_of}), sys.stdout.buffer)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script],
        input=pickle.dumps((patents, as_of)),
        env=os.environ | {"MLFLOW_TRACKING_URI": f"sqlite:///{root}/mlflow.db"},
        stdout=subprocess.PIPE,
        check=True,
    )
    return pickle.loads(done.stdout)


def file_states(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


def patent_row(number, granted="2010-01-01", filed="2008-01-01", **others):
    dates = {"grant_date": day(granted), "filing_date": filed and day(filed)}
    return {"patent_id": str(number), "key": number, "patent_type": "utility", **dates, **others}


def record_row(
    number, executed, recorded=None, kind="commercial_license", by="ACME, INC.", to=None, **others
):
    return {
        "record_id": f"{number}/{executed}{kind}",
        "patent_id": number and str(number),
        "executed_on": day(executed),
        "recorded_on": day(recorded or executed),
        "kind": kind,
        "convey_text": "LICENSE" if "license" in kind else "X",
        "assignors": [by],
        "assignees": to and [to],
        **others,
    }


def fee_row(number, code, entered, size="large"):
    event = {"code": code, "entered_on": day(entered), "entity_size": size}
    return {"patent_id": str(number), **event}


def write_records(workspace, patents, conveyances, fee_events=(), own_groups=()):
    """The tables that `ingest` writes, and `events`, from rows written inline."""
    for name, layout, rows in (
        ("patents", PATENTS, patents),
        ("conveyances", CONVEYANCES, conveyances),
        ("fee_events", FEE_EVENTS, fee_events),
        ("own_groups", OWN_GROUPS, own_groups),
    ):
        if rows != ():
            schema = pa.schema({column: ARROW_TYPES[kind] for column, kind in layout.items()})
            write_deltalake(workspace.table(name).path, pa.Table.from_pylist(rows, schema))
    write_events(workspace, load_settings())


def labelled(workspace, timeline, overrides):
    """Every patent's label, those that are left out included."""
    write_legal_status(workspace, load_settings(None, [f"label.data_end={timeline.data_end}"]))
    names = ("patents", "events", "legal_status")
    tables = [workspace.table(name).read(workspace.spark) for name in names]
    return label_patents(*tables, timeline, load_settings(None, overrides)).collect()


def rows_by(workspace, name, key="patent_id"):
    return {row[key]: row for row in workspace.table(name).query("SELECT * FROM t").to_pylist()}


def history_of(workspace, until):
    """The folder of the history of what `write_records` wrote."""
    write_parties(workspace, load_settings())
    tables = (workspace.table(name).read(workspace.spark) for name in SOURCES)
    with scratch_space(workspace) as scratch:
        write_history(workspace.root / "history", scratch, *tables, until)
    return workspace.root / "history"


def labels(event, duration, weight=None, follow_up=None):
    event, duration = np.array(event, bool), np.array(duration, int)
    follow_up = duration if follow_up is None else np.array(follow_up)
    return Labels(
        event,
        duration,
        follow_up,
        np.ones(len(event)) if weight is None else np.array(weight, float),
    )


@st.composite
def survival_samples(draw, min_rows=4):
    """Events, durations and scores, with many ties in both of the latter."""
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    rows, days = draw(st.integers(min_rows, 80)), draw(st.integers(2, 30))
    event = rng.random(rows) < draw(st.floats(0.2, 0.9))
    duration = rng.integers(0, days, rows)
    event[:2], duration[:2] = (True, False), (0, days + 5)  # always one comparable pair
    return event, duration, rng.normal(size=rows).round(draw(st.integers(0, 3)))


def feature_rows(count, split, seed=0, rate=0.3):
    """Featurised patents whose hazard follows the first number and text value, with tied days."""
    rng = np.random.default_rng(seed)
    numbers, text = rng.normal(size=(count, 2)), rng.normal(size=(count, SHAPE.text))
    waited = rng.exponential(size=count) / np.exp(0.8 * numbers[:, 0] - 0.6 * text[:, 0])
    days = (waited * 2500 / rate).astype(np.int64) // 30 * 30
    follow_up = rng.integers(60, 100, count) * 30

    def ids(limit):
        lists = [sorted(set(rng.integers(0, limit, rng.integers(0, 3)).tolist())) for _ in days]
        return pa.array(lists, pa.list_(pa.int32()))

    return pa.table(
        {
            "split": [split] * count,
            "event": days <= follow_up,
            "duration_days": np.minimum(days, follow_up).astype(np.int32),
            "follow_up_days": follow_up.astype(np.int32),
            "shuffle_key": np.arange(count),
            "numbers": pa.array(numbers.tolist(), pa.list_(pa.float32())),
            "text": pack_vectors(text),
            "cpc_ids": ids(SHAPE.cpc_classes),
            "assignee_ids": ids(SHAPE.assignees),
        }
    )


def write_features(path, *tables, row_group=4096):
    properties = WriterProperties(max_row_group_size=row_group)
    rows = pa.concat_tables(tables)
    write_deltalake(path, rows, partition_by=["split", "event"], writer_properties=properties)
    return Table(path)


def fitting_on(table, *overrides, process_group=None, features=None):
    process_group = process_group or ProcessGroup()
    splits = [
        Split(split_files(table, 0, name), SHAPE, process_group) for name in ("train", "validation")
    ]
    return TrainingContext(
        load_settings(None, overrides), SHAPE, process_group, *splits, features=features
    )

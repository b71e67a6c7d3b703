"""Writes the tables `events` and `survival`, each only if its inputs or settings changed."""

from dataclasses import asdict
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
from deltalake.transaction import AddAction

from patent_spark.errors import UserError
from patent_spark.ingestion.summary import holdings
from patent_spark.licensing.labels.events import join_events
from patent_spark.licensing.labels.funnel import count_conveyances, count_patents, tally_patents
from patent_spark.licensing.labels.survival import PATENT_COLUMNS, SURVIVAL, Labeller
from patent_spark.licensing.labels.timeline import DayCounts, derive_timeline
from patent_spark.platform.console import step
from patent_spark.platform.lineage import is_done, pin, recipe
from patent_spark.platform.table_files import commit_files, file_groups, read_files, write_files
from patent_spark.platform.tasks import Tasks
from patent_spark.platform.workspace import Workspace
from patent_spark.settings import Settings

ROWS_PER_TASK, TASK_SECONDS = 200_000, 0.1


def write_events(workspace: Workspace, settings: Settings) -> None:
    """Join the conveyances to the patents. No setting affects it, so all labels share it."""
    inputs = {name: pin(workspace, name, settings) for name in ("patents", "conveyances")}
    stamp = recipe(inputs, settings)
    if is_done(workspace, "events", stamp):
        return
    with step("Joining conveyances to patents"):
        join_events(workspace, inputs, stamp)


def write_survival(workspace: Workspace, settings: Settings) -> None:
    """Label the patents at risk. The commit's stamp keeps the timeline and the funnel."""
    inputs = {name: pin(workspace, name, settings) for name in ("patents", "events")}
    stamp = recipe(inputs, settings, "label", "split")
    if is_done(workspace, "survival", stamp):
        return
    with step("Computing survival times"):
        recorded = _day_counts(workspace, "conveyances", "recorded_on", "true")
        granted = _day_counts(workspace, "patents", "grant_date", "patent_type = 'utility'")
        timeline, table = derive_timeline(settings, recorded, granted), workspace.table("survival")
        groups = file_groups(workspace.table("patents"), inputs["patents"].version, ROWS_PER_TASK)
        write = partial(_write_labels, Labeller.of(workspace, timeline, settings), table.path)
        written = Tasks(workspace).map(write, groups)
        stamp["facts"] = {
            "timeline": asdict(timeline),
            "source_rows": _source_rows(workspace),
            **count_conveyances(workspace.table("conveyances"), workspace.table("events")),
            **count_patents(tally for _, tally in written),
        }
        commit_files(table, [file for files, _ in written for file in files], SURVIVAL, stamp)


def _write_labels(
    labeller: Labeller, folder: Path, files: list[Path]
) -> tuple[list[AddAction], pa.Table]:
    labelled = pa.concat_tables(map(labeller, read_files(files, PATENT_COLUMNS)))
    at_risk = labelled.filter(labelled["left_out"].is_null()).select(SURVIVAL.names)
    return write_files(folder, at_risk, ["split"]), tally_patents(labelled)


def _day_counts(workspace: Workspace, table: str, column: str, condition: str) -> DayCounts:
    counts = workspace.table(table).query(
        f"SELECT {column} AS day, count(*) AS n FROM t WHERE {condition} GROUP BY 1 ORDER BY 1"
    )
    if not len(counts):
        wanted = "granted utility patents" if table == "patents" else table
        raise UserError(f"The workspace holds no {wanted}. Ingest files that have them.")
    return np.asarray(counts["day"], "datetime64[D]"), counts["n"].to_numpy()


def _source_rows(workspace: Workspace) -> list[tuple[str, int]]:
    sources = holdings(workspace)["sources"].values()
    return [
        ("Rows read from files", sum(source["read"] for source in sources)),
        ("  filtered on purpose", sum(sum(source["filtered"].values()) for source in sources)),
        ("  rejected", sum(sum(source["rejected"].values()) for source in sources)),
    ]

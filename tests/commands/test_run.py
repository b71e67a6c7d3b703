import json
import os
import re
import shutil
import subprocess
import sys

import mlflow
import numpy as np
import pandas as pd
import pytest
from sksurv.metrics import concordance_index_censored

from patent_spark.licensing.history.layout import FEATURES
from patent_spark.licensing.study import Study, model_folder
from patent_spark.licensing.term import STATUS_COLUMNS
from patent_spark.platform.workspace import Workspace
from tests.support import SHAPE, command
from training.licensing.data import labels_of
from training.licensing.spells import at_landmarks

P = ["p_1y", "p_3y", "p_5y"]
SCORE_ELSEWHERE = """
import sys
sys.modules.update(dict.fromkeys(["pyspark", "horovod", "petastorm", "training", "jobs"]))
import mlflow, pandas
model = mlflow.pyfunc.load_model("models:/patent-spark-commercial_license@champion")
patents = pandas.read_parquet("patents.parquet")
model.predict(patents).to_parquet("from_grant.parquet")
model.predict(patents, params={"as_of": sys.argv[1]}).to_parquet("from_today.parquet")
typed = [
    {"abstract": None, "cpc": None, "assignees": ["Nobody Ltd"], "claim_count": None},
    {"abstract": "A pump.", "cpc": "G06F1/00; A61K", "assignees": [], "claim_count": 3.0},
]
model.predict(pandas.DataFrame(typed)).to_parquet("typed.parquet")
"""


def frame(workspace, name, where="true"):
    rows = workspace.table(name).query(f"SELECT * FROM t WHERE {where}")
    return rows.to_pandas().set_index("patent_id").sort_index()


def metrics_of(workspace):
    return json.loads((workspace.root / "reports/latest/metrics.json").read_text())


def test_metrics_follow_from_the_tables(studied, corpus):
    test, metrics = frame(studied, "survival", "split = 'test'"), metrics_of(studied)
    truth = pd.read_parquet(corpus / "truth.parquet").set_index("patent_id").loc[test.index]
    assert list(metrics["models"]) == ["cox", "dnn", "deepsurv", "cure", "boosted", "deephit"]
    for name, figures in metrics["models"].items():
        predicted = frame(studied, "predictions", f"model = '{name}'")
        assert predicted.index.equals(test.index)
        positive = test.event & (test.duration_days <= 1095)
        recall = positive[predicted.p_3y.nlargest(len(test) // 10).index].sum() / positive.sum()
        assert figures["recall_at_10_3y"] == pytest.approx(recall, abs=1 / positive.sum())
        assert figures["lift_at_10_3y"] == pytest.approx(10 * figures["recall_at_10_3y"])
        assert (
            figures["recall_at_10_3y_low"]
            < figures["recall_at_10_3y"]
            < figures["recall_at_10_3y_high"]
        )
        c_index = concordance_index_censored(test.event, test.duration_days, predicted.p_3y)[0]
        assert figures["c_index"] == pytest.approx(c_index, abs=1e-4) and c_index > 0.55
        assert 0.7 < predicted.p_3y.mean() / truth.true_p_3y.mean() < 1.4
        assert predicted.p_ever.notna().all() == (name == "cure")
    assert metrics["baselines"]["random"]["recall_at_10_3y"] == pytest.approx(0.1)
    assert sum(g["patents"] for g in metrics["groups"]["owner"].values()) == len(test)


@pytest.mark.parametrize(("events", "chosen"), [(30, "deephit"), (3000, "cure")])
def test_a_model_that_uses_history_is_chosen_unless_another_clearly_leads(studied, events, chosen):
    figures = {"cox": (0.70, 0), "cure": (0.76, 0), "boosted": (0.73, 1), "deephit": (0.74, 1)}
    stored = Study.latest(studied).as_json()
    stored["stamp"]["facts"]["splits"]["validation"]["events"] = events
    for name, (c_index, looks_back) in figures.items():
        stored["models"][name] |= {"validation_c_index": c_index, "looks_back": looks_back}
    stored["models"] = {name: stored["models"][name] for name in figures}
    assert Study.model_validate(stored).best == chosen


def test_no_training_row_sees_its_own_event(studied):
    rows = studied.table("features").query("SELECT * FROM t WHERE history IS NOT NULL")
    inputs, spells = at_landmarks(rows, SHAPE, labels_of(1, rows))
    assert set(rows["split"].to_pylist()) == {"train", "validation"}
    assert spells.events[spells.band > 1, 0].any() and spells.events[:, 1:].any()
    own = {
        deal: inputs.history[:, FEATURES.index(f"own_{deal}")] for deal in ("licensing", "selling")
    }
    assert own["selling"].any() and not own["licensing"].any()


def test_mlflow_has_a_parent_run_and_a_child_for_each_model(studied):
    client, metrics = mlflow.MlflowClient(studied.tracking_uri), metrics_of(studied)
    parent = client.get_run(metrics["mlflow_run_id"])
    query = f"tags.mlflow.parentRunId = '{parent.info.run_id}'"
    children = {
        run.data.params["model"]: run
        for run in client.search_runs([parent.info.experiment_id], query)
    }
    assert children.keys() == metrics["models"].keys()
    run = children["deepsurv"]
    assert run.data.metrics["c_index"] == metrics["models"]["deepsurv"]["c_index"]
    assert len(client.get_metric_history(run.info.run_id, "validation_loss")) == 4
    assert (run.data.params["table.features"], run.data.params["train.seed"]) == ("0", "42")
    assert run.data.tags["data"] == "simulated" and len(run.inputs.dataset_inputs) == 4
    assert "report.html" in [item.path for item in client.list_artifacts(parent.info.run_id)]


def test_the_report_stands_alone_and_says_that_it_is_simulated(studied):
    page = (studied.root / "reports/latest/report.html").read_text()
    assert "Simulated data" in page and page.count("<svg") == 5
    assert not re.search(r'(src|href)="(?!#)', page)


def test_scores_cover_the_live_patents_that_have_no_event(studied, corpus):
    scores, patents = frame(studied, "scores"), frame(studied, "patents")
    licensed = frame(studied, "events", "kind = 'commercial_license'").index
    end = pd.Timestamp(metrics_of(studied)["data"]["timeline"]["data_end"])
    ended = pd.to_datetime(pd.read_parquet(corpus / "truth.parquet", columns=["true_end"]).true_end)
    unscored = ~patents.index.isin(scores.index.union(licensed))
    # A lapse is entered some weeks after it, and one may be undone some months later.
    is_settled = (end - ended).dt.days.abs() > 40
    assert (unscored != ((ended < end) & ~patents.index.isin(licensed)))[is_settled].sum() <= 1
    assert unscored.sum() > 500 and scores.index.intersection(licensed).empty
    assert ((scores.p_1y > 0) & (scores.p_1y <= scores.p_3y) & (scores.p_3y <= scores.p_5y)).all()
    assert set(scores.model_version) == {1}


def test_the_registered_model_scores_alike_elsewhere_with_no_jvm(studied, tmp_path):
    patents, metrics = frame(studied, "patents"), metrics_of(studied)
    status = frame(studied, "legal_status")[list(STATUS_COLUMNS)]
    patents.join(status).reset_index().to_parquet(tmp_path / "patents.parquet")
    assert patents.abstract.isna().any() and metrics["groups"]["owner"]["unseen"]["patents"]
    environment = os.environ | {
        "MLFLOW_TRACKING_URI": studied.tracking_uri,
        "JAVA_HOME": "/none",
        "PATH": "",
    }
    as_of = metrics["data"]["timeline"]["data_end"]
    subprocess.run(
        [sys.executable, "-c", SCORE_ELSEWHERE, as_of], cwd=tmp_path, env=environment, check=True
    )

    predictions = frame(studied, "predictions", f"model = '{metrics['best_model']}'")
    for name, batch in (("from_grant", predictions), ("from_today", frame(studied, "scores"))):
        loaded = pd.read_parquet(tmp_path / f"{name}.parquet").set_index(patents.index)
        np.testing.assert_allclose(loaded.loc[batch.index, P], batch[P], rtol=1e-4)
    typed = pd.read_parquet(tmp_path / "typed.parquet")[P]
    assert ((typed > 0) & (typed < 1)).all(axis=None)


def test_a_rerun_changes_nothing_and_needs_no_spark(
    studied, corpus, run_study, monkeypatch, capsys
):
    before = {path: path.stat().st_mtime_ns for path in studied.root.glob("[tsr]*/**/*")}
    monkeypatch.delattr(Workspace, "spark")
    assert run_study(corpus, workspace=studied) == 0
    assert "as version 1 of" in capsys.readouterr().out
    assert before == {path: path.stat().st_mtime_ns for path in studied.root.glob("[tsr]*/**/*")}
    assert command("status", workspace=studied) == 0
    assert "Everything is up to date" in capsys.readouterr().out


def test_a_setting_that_contradicts_an_earlier_stage_is_refused(studied, capsys):
    assert command("train", workspace=studied, label__event="sale") == 1
    assert "`label` ran with label.event=commercial_license, not sale" in capsys.readouterr().err


def test_what_is_recorded_in_the_test_period_changes_no_weight_or_prediction(
    studied, corpus, run_study, workspace, tmp_path, capsys
):
    changed = shutil.copytree(corpus, tmp_path / "changed")
    records = pd.read_csv(changed / "assignments/assignment.csv", dtype=str)
    late = records.record_dt >= "2017-01-01"
    records.loc[late, "convey_text"] = np.random.default_rng(0).permutation(
        records.convey_text[late]
    )
    records.to_csv(changed / "assignments/assignment.csv", index=False)

    assert run_study(changed, workspace=workspace) == 0

    assert (
        metrics_of(workspace)["data"]["splits"]["test"]
        != metrics_of(studied)["data"]["splits"]["test"]
    )
    for name in metrics_of(studied)["models"]:
        folders = [model_folder(w, Study.latest(w).provenance, name) for w in (studied, workspace)]
        for file in ("weights.safetensors", "model.json"):
            assert (folders[0] / file).read_bytes() == (folders[1] / file).read_bytes()
        first, second = (
            frame(w, "predictions", f"model = '{name}'")[P] for w in (studied, workspace)
        )
        both = first.index.intersection(second.index)
        assert len(both) > 0.9 * len(first)
        # A model that looks back rightly knows what was recorded before a test patent's grant.
        looks_back = name in ("boosted", "deephit")
        assert np.allclose(first.loc[both], second.loc[both], rtol=1e-5) != looks_back

    # The same workspace goes on to an ablation, with test patents too young for five years.
    scores = frame(workspace, "scores")
    assert command("label", workspace=workspace, split__test_from="2019-01-01") == 0
    assert command("train", workspace=workspace) == 1
    assert "survival table changed after `features` ran" in capsys.readouterr().err
    assert command("features", workspace=workspace, features__drop="text,cpc,assignees") == 0
    assert command("train", workspace=workspace, train__max_epochs=1) == 0
    assert command("evaluate", workspace=workspace) == 0
    metrics = metrics_of(workspace)
    assert metrics["horizons"]["5y"]["status"] == "not observed"
    assert metrics["models"]["cox"]["recall_at_10_5y"] is None
    assert metrics["models"]["cox"]["c_index"] < metrics_of(studied)["models"]["cox"]["c_index"]
    # The champion still has its own featuriser, and gives the scores that it gave before.
    assert command("score", workspace=workspace) == 0
    np.testing.assert_allclose(frame(workspace, "scores")[P], scores[P], rtol=1e-4)

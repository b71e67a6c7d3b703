"""One small workspace, taken through the command, the registry and `retrain`."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from sklearn.metrics import roc_auc_score

from patent_spark.errors import UserError
from patent_spark.patentability.feature_table import parse_cache
from patent_spark.patentability.names import FEATURES, MODELS, WORD_AGE
from patent_spark.patentability.predictor import Predictor
from patent_spark.platform.workspace import Workspace
from patent_spark.settings.sections import SimulateSettings
from patent_spark.simulation.applications import write_applications
from tests.patentability.helpers import sample_of
from tests.support import command

QUICK = {"patentability__folds": 3}
DRAFT = {"title": "A secretive valve", "abstract": "It can turn.", "claims": "1. A valve."}
HOSTILE = "<script>alert('x')</script> & Co"


@pytest.fixture(scope="module")
def trained(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("patentability")
    write_applications(folder / "all.parquet", SimulateSettings(applications=500))
    rows = pd.read_parquet(folder / "all.parquet")
    rows.loc[:40, "examiner"] = HOSTILE
    rows["drawing_sheets"] = rows.drawing_sheets.where(rows.outcome == "granted")
    rows[:490].to_csv(folder / "first.csv", index=False)
    rows[490:].to_csv(folder / "later.csv", index=False)
    workspace = Workspace(folder / "workspace")
    assert command("patentability", folder / "first.csv", workspace=workspace, **QUICK) == 0
    return workspace


def table(workspace, name):
    rows = workspace.table(name).query("SELECT * FROM t").to_pandas()
    if name == "patentability":
        return rows.pivot(index="application_id", columns="model", values="score")[list(MODELS)]
    return rows.set_index("application_id").sort_index()


def metrics_of(workspace):
    return json.loads((workspace.root / "reports/patentability/metrics.json").read_text())


def test_unlabelled_rows_get_the_models_scores_and_labelled_ones_out_of_fold(trained):
    applications, scores = table(trained, "applications"), table(trained, "patentability")
    assert scores.index.equals(applications.index) and scores.notna().all(axis=None)
    final, pending = Predictor.of(trained).scores(applications), applications.label.isna()
    np.testing.assert_allclose(final[pending], scores[pending], atol=1e-5)
    granted = applications.label[~pending].astype(bool)
    stored, fitted = (roc_auc_score(granted, own.tfidf[~pending]) for own in (scores, final))
    assert stored == pytest.approx(
        metrics_of(trained)["models"]["tfidf"]["random_folds"]["auc"], abs=0.02
    )
    assert fitted > stored + 0.05


def test_spark_and_the_predictor_compute_the_same_features(trained):
    applications, features = table(trained, "applications"), table(trained, "application_features")
    found = Predictor.of(trained).features(applications[::7])
    np.testing.assert_allclose(found, features[list(FEATURES)][::7].astype(float), rtol=1e-5)
    ages = pd.DataFrame(sample_of(applications).numbers, columns=list(FEATURES))[list(WORD_AGE)]
    np.testing.assert_allclose(ages, features[list(WORD_AGE)], rtol=1e-5)


def test_a_field_that_only_grants_have_is_withheld(trained):
    assert metrics_of(trained)["withheld"] == ["drawing_sheets"]
    assert table(trained, "application_features").drawing_sheets.isna().all()


@pytest.mark.parametrize("model", MODELS)
def test_contributions_sum_to_the_score(trained, model):
    predictor = Predictor.of(trained)
    frame = pd.concat([table(trained, "applications")[-2:], pd.DataFrame([DRAFT])])
    parts = predictor.contributions(frame, model)
    sums = parts.groupby("row").contribution.sum()
    np.testing.assert_allclose(sums, logit(predictor.scores(frame)[model]), atol=1e-5)
    if model != "m05":  # nothing hides in the base
        base = parts.contribution[parts.feature == "base"]
        np.testing.assert_allclose(base, predictor.models[model].intercept, atol=1e-4)
    lacking = parts.query("row == 2 and feature == 'description_characters'").iloc[0]
    assert (lacking.contribution, lacking.label) == (0, FEATURES["description_characters"])


def test_frames_that_cannot_be_scored(trained):
    predictor = Predictor.of(trained)
    with pytest.raises(UserError, match="Row 1 has no text"):
        predictor.scores(pd.DataFrame([DRAFT, {"title": " "}]))
    with pytest.raises(UserError, match="filing_date cannot be 'soon'"):
        predictor.scores(pd.DataFrame([DRAFT | {"filing_date": "soon"}]))
    with pytest.warns(UserWarning, match="saw no Japanese"):
        predictor.scores(pd.DataFrame([{"title": "軽い箱"}]))
    assert len(predictor.predict(pd.DataFrame(columns=["title"]))) == 0


def test_the_registered_model_needs_no_jvm_and_keeps_no_text(trained, tmp_path):
    script = f"""
import sys, mlflow, pandas
mlflow.set_tracking_uri({trained.tracking_uri!r})
sys.modules["pyspark"] = sys.modules["training"] = None
model = mlflow.pyfunc.load_model("models:/patent-spark-patentability-best@champion")
print(model.predict(pandas.DataFrame([{DRAFT!r}])).to_json(orient="records"))
assert "torch" not in sys.modules
"""
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    (row,) = json.loads(done.stdout)
    assert row["score"] == pytest.approx(
        Predictor.of(trained).scores(pd.DataFrame([DRAFT])).best[0]
    )
    assert "claim_count" in json.loads(row["contributions"])
    files = (path for path in trained.root.rglob("*") if path.is_file())
    assert not any(b"secretive" in path.read_bytes() for path in files)


def test_the_report(trained):
    page = (trained.root / "reports/patentability/report.html").read_text()
    assert page.count("<svg") == 2 and "Simulated data" in page
    assert "<script>" not in page and "&lt;script&gt;" in page
    assert "simulated applications" in " ".join(metrics_of(trained)["summary"])


def test_a_rerun_does_nothing_and_retrain_parses_only_what_is_new(trained, capsys):
    def retrain(name):
        assert command("retrain", trained.root.parent / name, workspace=trained, **QUICK) == 0
        return json.loads(capsys.readouterr().out.splitlines()[-1])["patentability"]

    before = trained.table("patentability").last_commit()
    assert command("patentability", workspace=trained, **QUICK) == 0
    assert retrain("first.csv") == {"outcome": "unchanged"}
    assert trained.table("patentability").last_commit() == before

    assert set(retrain("later.csv")["registered_versions"].values()) == {2}
    assert len(table(trained, "patentability")) == parse_cache(trained).table.row_count() == 500
    assert command("status", workspace=trained) == 0
    assert "Patentability: up to date" in capsys.readouterr().out


def test_a_workspace_without_applications(workspace, capsys):
    assert command("patentability", workspace=workspace) == 1
    assert "has no applications" in capsys.readouterr().err

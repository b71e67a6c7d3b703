"""What each released format stored must open, whole, in this release."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from patent_spark.answers import Answers
from patent_spark.patentability.predictor import Predictor
from patent_spark.platform.kept_settings import kept_settings
from patent_spark.platform.workspace import Workspace
from patent_spark.settings.sections import SimulateSettings
from patent_spark.simulation.applications import write_applications
from tests.support import champion_scores_elsewhere, command

RELEASED = "748f5ed"
REPOSITORY = Path(__file__).parents[2]
STUDY = {"split.test_from": "2017-01-01", "train.max_epochs": 2}


def rows(workspace, name, order):
    return workspace.table(name).query(f"SELECT * FROM t ORDER BY {order}")


def written_by(commit, folder, *arguments, settings):
    """The workspace that a command of that release makes."""
    archive = subprocess.run(["git", "archive", commit], cwd=REPOSITORY, capture_output=True)
    if archive.returncode:
        pytest.skip(
            f"this checkout lacks the released commit {commit}: run `git fetch --unshallow`"
        )
    subprocess.run(["tar", "x"], input=archive.stdout, cwd=folder, check=True)
    workspace = Workspace(folder / "workspace")
    options = [f"--workspace={workspace.root}", *(f"--set={k}={v}" for k, v in settings.items())]
    released = [sys.executable, "-c", "import sys, jobs.cli; sys.exit(jobs.cli.main())"]
    environment = os.environ | {"PYTHONPATH": str(folder)}
    subprocess.run([*released, *arguments, *options], cwd=folder, env=environment, check=True)
    return workspace


def test_released_patentability_models_give_the_scores_that_they_stored(tmp_path):
    source, folds = tmp_path / "applications.parquet", {"patentability.folds": 2}
    write_applications(source, SimulateSettings(applications=200))
    workspace = written_by(RELEASED, tmp_path, "patentability", source, settings=folds)
    pending = rows(workspace, "applications", "application_id").to_pandas().query("label.isna()")
    stored = rows(workspace, "patentability", "application_id").to_pandas()
    stored = stored.pivot(index="application_id", columns="model", values="score")
    scores = Predictor.of(workspace).scores(pending)
    assert len(pending) > 10
    found = Answers(workspace).application(stored.index[0])
    assert found["scores"] == pytest.approx(stored.iloc[0].to_dict())
    np.testing.assert_allclose(
        scores, stored.loc[pending.application_id, scores.columns], atol=1e-5
    )


def test_a_released_workspace_is_scored_ingested_into_and_rolled_back(
    spark, corpus, tmp_path, capsys
):
    known = [path for path in corpus.glob("*/*") if not path.match("g_us_[rt]e*")]
    workspace = written_by(
        RELEASED, tmp_path, "run", *known, settings=STUDY | {"train.models": "boosted"}
    )
    moved = workspace.root.rename(tmp_path / "moved")
    workspace = Workspace(moved)
    assert kept_settings(workspace) == STUDY | {"train.models": ["boosted"]}
    assert command("status", workspace=workspace) == 0
    orders = {
        "patents": "key",
        "conveyances": "key, application_id",
        "scores": "patent_id",
    }
    before = {name: rows(workspace, name, order) for name, order in orders.items()}
    newest = before["scores"].to_pylist()[-1]
    number = newest["patent_id"]

    answer = Answers(workspace).patent(number)
    assert answer["p_3y"] == newest["p_3y"]
    sql = f"SELECT * FROM t WHERE patent_id = '{number}' ORDER BY rank"
    stored = workspace.table("comparables").query(sql).drop_columns("patent_id").to_pylist()
    pd.testing.assert_frame_equal(*map(pd.DataFrame, (answer["comparables"], stored)), rtol=1e-3)
    stored = workspace.table("candidates").query(sql)["example_id"].to_pylist()
    assert len({each["example_id"] for each in answer["candidates"]} & {*stored}) > 3

    patent = workspace.table("patents").query(f"SELECT * FROM t WHERE patent_id = '{number}'")
    as_of = str(before["scores"]["as_of"][0])
    loaded = champion_scores_elsewhere(moved, patent.to_pandas(), as_of)
    assert loaded.p_3y[0] == pytest.approx(answer["p_3y"], rel=1e-4)

    assert command("score", workspace=workspace) == 1
    assert "Run `patent-spark label`" in " ".join(capsys.readouterr().err.split())
    next(corpus.glob("assignments/*")).touch()  # it must be known again by its content
    assert command("run", corpus, workspace=workspace, train__models="cox") == 0
    assert "Files already ingested: 9." in capsys.readouterr().out  # the reader of CPC is newer
    for name in ("patents", "conveyances"):
        assert rows(workspace, name, orders[name]).select(before[name].column_names) == before[name]
    assert Answers(workspace).about["model_version"] == 2

    # The old champion comes back with its old scores, and scores the new tables much as it did.
    assert command("rollback", workspace=workspace) == 0
    assert Answers(workspace).patent(number)["p_3y"] == newest["p_3y"]
    assert command("score", workspace=workspace) == 0
    scores = rows(workspace, "scores", "patent_id").to_pandas()
    both = scores.merge(before["scores"].to_pandas(), on=["patent_id", "model_version"])
    assert len(both) > 0.9 * len(scores) and both.p_3y_x.corr(both.p_3y_y) > 0.9

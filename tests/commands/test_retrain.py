import json
import shutil

import mlflow
import pandas as pd
import pytest

from patent_spark.platform.lock import locked
from patent_spark.platform.workspace import Workspace
from patent_spark.settings import load_settings
from scripts.deliveries import write_delivery
from scripts.servers import free_port
from tests.support import command, day, patent_row, record_row, write_records
from training.licensing.retraining.checks import data_problems

NAME = "patent-spark-commercial_license"
QUICK = {"train__models": "cox", "evaluate__resamples": 100}


@pytest.fixture
def retrain(workspace, capsys):
    def run(*paths, **settings):
        capsys.readouterr()
        code = command("retrain", *paths, workspace=workspace, **QUICK | settings)
        summary = json.loads(capsys.readouterr().out)
        return code, summary["outcome"], summary

    return run


def scores(workspace):
    return workspace.table("scores").query("SELECT * FROM t ORDER BY patent_id").to_pandas()


def test_a_life_of_deliveries(spark, corpus, workspace, retrain, tmp_path, monkeypatch, capsys):
    inbox = tmp_path / "inbox"
    write_delivery(corpus, inbox / "first", range(1990, 2020))
    code, outcome, first = retrain(inbox)
    assert (code, outcome, first["champion_version"]) == (0, "promoted", 1)
    assert max(first["drift"]["features"][name] for name in ("claim_count", "cpc_section")) < 0.25
    client, first_scores = (
        mlflow.MlflowClient(workspace.tracking_uri, workspace.tracking_uri),
        scores(workspace),
    )
    with monkeypatch.context() as patched:
        patched.delattr(Workspace, "spark")
        assert retrain(inbox)[:2] == (0, "unchanged")
        with locked(workspace):
            assert retrain(inbox)[:2] == (4, "busy")
            assert command("label", workspace=workspace) == 4

    write_delivery(corpus, inbox / "faulty", range(2020, 2021), without_licences=True)
    (inbox / "faulty/g_patent_abstract.tsv").unlink()
    for _ in range(2):  # it stays refused
        code, outcome, summary = retrain(inbox)
        assert (code, outcome) == (3, "refused")
    assert "Only 0 records of commercial_license" in summary["reasons"][0]
    assert "have abstract" in summary["reasons"][0]
    pd.testing.assert_frame_equal(scores(workspace), first_scores)

    write_delivery(corpus, inbox / "corrected", range(2020, 2022))
    code, outcome, second = retrain(inbox, features__drop="text,cpc,assignees")
    assert (code, outcome, second["champion_version"], second["challenger_version"]) == (
        0,
        "kept",
        1,
        2,
    )
    assert second["timeline"]["test_from"] > first["timeline"]["test_from"]
    tags = client.get_model_version(NAME, "2").tags
    assert tags["decision"] == "rejected" and "Worse than the champion" in tags["reasons"]
    kept_scores = scores(workspace)
    assert set(kept_scores.model_version) == {1} and len(kept_scores) > len(first_scores)

    write_delivery(corpus, inbox / "last", range(2022, 2023))
    code, outcome, third = retrain(inbox, retrain__max_recall_drop=0.1)
    assert (code, outcome, set(scores(workspace).model_version)) == (0, "promoted", {3})
    assert third["drift"]["scores"] > 0

    assert command("rollback", workspace=workspace) == 0
    assert int(client.get_model_version_by_alias(NAME, "champion").version) == 1
    pd.testing.assert_frame_equal(scores(workspace), kept_scores)
    assert command("maintain", workspace=workspace, maintain__keep_hours=0) == 0
    assert retrain(inbox)[:2] == (0, "unchanged")
    assert len(client.search_model_versions(f"name = '{NAME}'")) == 3
    for table in ("patents", "conveyances", "survival", "features"):
        version = int(client.get_model_version(NAME, "1").tags[f"table_{table}"].split("@")[1])
        assert len(workspace.table(table).query("SELECT * FROM t", version)) > 1000
    with pytest.raises(Exception, match=r"(?i)not found"):
        workspace.table("survival").query("SELECT * FROM t", 1)  # the refused labels
    assert command("score", workspace=workspace) == 0  # reads the compacted tables
    assert command("rollback", workspace=workspace) == 1
    assert "no earlier champion" in capsys.readouterr().err

    shutil.copy(inbox / "last/assignment.csv", inbox / "first/assignment.csv")
    code, outcome, summary = retrain(inbox, ingest__replace=True)
    assert (code, outcome) == (3, "refused") and "conveyances fell from" in summary["reasons"][0]


def test_the_data_check_counts_the_events_that_the_label_counts(workspace):
    """The last year's licences name only the application, which one label does not follow."""
    patents = [
        patent_row(n, "2020-12-29", application_id=str(12_000_000 + n)) for n in range(1, 121)
    ]
    records = [record_row(n, f"{2017 + n % 3}-06-01") for n in range(1, 91)]
    records += [
        record_row(None, "2020-06-01", record_id=f"1/{n}", application_id=str(12_000_000 + n))
        for n in range(91, 121)
    ]
    write_records(workspace, patents, records)

    def problems(*overrides):
        return data_problems(workspace, load_settings(None, overrides), day("2020-12-31"), {})

    assert problems() == []
    (problem,) = problems("label.match_applications=false")
    assert "Only 0 records of commercial_license" in problem and "about 30" in problem


def test_an_unreachable_mlflow_is_one_line_with_no_password(studied, monkeypatch, capsys):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://me:hunter2@127.0.0.1:{free_port()}")
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    assert command("promote", workspace=studied) == 1
    message = capsys.readouterr().err
    assert "Check MLFLOW_TRACKING_URI" in message and "hunter2" not in message


def test_credentials_in_the_workspace_uri_are_refused_unseen(capsys):
    from jobs.cli import main

    assert main(["status", "--workspace", "s3a://key:hunter2@bucket/path"]) == 1
    message = capsys.readouterr().err
    assert "AWS_PROFILE" in message and "hunter2" not in message

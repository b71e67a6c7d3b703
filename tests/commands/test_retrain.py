"""A workspace's life of deliveries. Each fixture goes on from a copy of the one before."""

import contextlib
import io
import json
import shutil
from types import SimpleNamespace

import mlflow
import pandas as pd
import pytest

from patent_spark.answers import Answers
from patent_spark.platform.lock import locked
from patent_spark.platform.workspace import Workspace
from patent_spark.settings import load_settings
from scripts.deliveries import write_delivery
from scripts.servers import free_port
from tests.support import command, copy_of, day, patent_row, record_row, write_records
from training.lifecycle.retention import delete_old_versions
from training.lifecycle.retraining.checks import data_problems
from training.lifecycle.retraining.memory import Processed
from training.lifecycle.tracking import tracking

NAME = "patent-spark-commercial_license"


def retrain(workspace, *paths, **settings):
    with contextlib.redirect_stdout(io.StringIO()) as said:
        code = command("retrain", *paths, workspace=workspace, **settings)
    return SimpleNamespace(code=code, workspace=workspace, **json.loads(said.getvalue()))


def scores(workspace):
    return workspace.table("scores").query("SELECT * FROM t ORDER BY patent_id").to_pandas()


def registry(workspace):
    return mlflow.MlflowClient(workspace.tracking_uri, workspace.tracking_uri)


@pytest.fixture(scope="module")
def folder(spark, corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("deliveries")
    write_delivery(corpus, folder / "first", range(1990, 2020))
    write_delivery(corpus, folder / "faulty", range(2020, 2021), without_licences=True)
    (folder / "faulty/g_patent_abstract.tsv").unlink()
    write_delivery(corpus, folder / "corrected", range(2020, 2022))
    write_delivery(corpus, folder / "last", range(2022, 2023))
    return folder


@pytest.fixture(scope="module")
def first(folder):
    quick = {"train__models": "cox", "evaluate__resamples": 100}
    return retrain(Workspace(folder / "1"), folder / "first", **quick)


@pytest.fixture(scope="module")
def refused(folder, first):
    return retrain(copy_of(first.workspace, folder / "2"), folder / "faulty")


@pytest.fixture(scope="module")
def kept(folder, refused):
    workspace = copy_of(refused.workspace, folder / "3")
    return retrain(workspace, folder / "corrected", features__drop="text,cpc,assignees")


@pytest.fixture(scope="module")
def promoted(folder, kept):
    workspace = copy_of(kept.workspace, folder / "4")
    return retrain(workspace, folder / "last", features__drop="[]", retrain__max_recall_drop=0.1)


@pytest.fixture(scope="module")
def rolled_back(folder, promoted):
    workspace = copy_of(promoted.workspace, folder / "5")
    assert command("rollback", workspace=workspace) == 0
    return workspace


@pytest.fixture(scope="module")
def maintained(folder, rolled_back):
    workspace = copy_of(rolled_back, folder / "6")
    assert command("maintain", workspace=workspace, maintain__keep_hours=0) == 0
    return workspace


def test_the_first_delivery_makes_a_champion(first):
    assert (first.code, first.outcome, first.champion_version) == (0, "promoted", 1)


def test_nothing_drifts_in_a_world_that_does_not_change(first):
    drift = first.drift["features"]
    assert max(drift[name] for name in ("claim_count", "cpc_section", "text")) < 0.15


def test_the_same_files_change_nothing_and_start_no_spark(first, folder, monkeypatch):
    monkeypatch.delattr(Workspace, "spark")
    again = retrain(first.workspace, folder / "first")
    assert (again.code, again.outcome) == (0, "unchanged")


def test_an_overlapping_command_leaves_at_once(first, folder):
    with locked(first.workspace):
        overlapping = retrain(first.workspace, folder / "first")
        assert (overlapping.code, overlapping.outcome) == (4, "busy")
        assert command("label", workspace=first.workspace) == 4


def test_a_faulty_delivery_stays_refused_and_leaves_the_scores(first, refused, folder):
    for attempt in (refused, retrain(refused.workspace, folder / "faulty")):
        assert (attempt.code, attempt.outcome) == (3, "refused")
    assert "Only 0 records of commercial_license" in refused.reasons[0]
    assert "have abstract" in refused.reasons[0]
    pd.testing.assert_frame_equal(scores(refused.workspace), scores(first.workspace))


def test_a_delivery_that_withdraws_records_is_refused(first, folder, tmp_path):
    workspace, path = copy_of(first.workspace, tmp_path / "w"), folder / "first/assignment.csv"
    whole = path.read_bytes()
    try:
        shutil.copy(folder / "last/assignment.csv", path)
        ending = retrain(workspace, path, folder / "last", ingest__replace=True)
    finally:
        path.write_bytes(whole)
    assert (ending.code, ending.outcome) == (3, "refused")
    assert "conveyances fell from" in ending.reasons[0]


def test_a_worse_challenger_is_rejected_and_the_champion_scores_the_new_data(first, kept):
    assert (kept.outcome, kept.champion_version, kept.challenger_version) == ("kept", 1, 2)
    tags = registry(kept.workspace).get_model_version(NAME, "2").tags
    assert tags["decision"] == "rejected" and "Worse than the champion" in tags["reasons"]
    new_scores = scores(kept.workspace)
    assert set(new_scores.model_version) == {1} and len(new_scores) > len(scores(first.workspace))


def test_the_split_moves_forward(first, kept):
    assert kept.timeline["test_from"] > first.timeline["test_from"]


def test_a_sound_challenger_is_promoted_and_scores(promoted):
    assert (promoted.code, promoted.outcome) == (0, "promoted")
    assert set(scores(promoted.workspace).model_version) == {3} and promoted.drift["scores"] > 0


def test_rollback_restores_the_champion_and_its_scores(kept, rolled_back, folder):
    assert int(registry(rolled_back).get_model_version_by_alias(NAME, "champion").version) == 1
    pd.testing.assert_frame_equal(scores(rolled_back), scores(kept.workspace))
    assert retrain(rolled_back, folder / "last").outcome == "unchanged"


def test_a_patent_that_is_newer_than_the_restored_scores_has_not_expired(promoted, rolled_back):
    newer = set(scores(promoted.workspace).patent_id) - set(scores(rolled_back).patent_id)
    answers = Answers(rolled_back)
    reasons = {row["no_score"] for row in answers.patents.listed(answers.patents.find(list(newer)))}
    assert len(newer) > 50 and [reason[:20] for reason in reasons] == ["it is not scored yet"]
    expired = rolled_back.table("legal_status").query(
        "SELECT patent_id FROM t WHERE status = 'expired' ORDER BY ended_on"
    )
    assert answers.patent(expired[0][0].as_py())["no_score"] == "it has expired"


def test_the_first_champion_has_none_before_it(rolled_back, capsys):
    assert command("rollback", workspace=rolled_back) == 1
    assert "no earlier champion" in capsys.readouterr().err


def test_maintain_keeps_what_the_champion_was_trained_on(maintained, folder, tmp_path):
    tags = registry(maintained).get_model_version(NAME, "1").tags
    for table in ("patents", "conveyances", "survival", "features"):
        version = int(tags[f"table_{table}"].split("@")[1])
        assert len(maintained.table(table).query("SELECT * FROM t", version)) > 1000
    assert retrain(maintained, folder / "last").outcome == "unchanged"
    assert command("score", workspace=copy_of(maintained, tmp_path / "w")) == 0


def test_maintain_deletes_rejected_models_and_what_only_they_needed(rolled_back, maintained):
    def held(workspace):
        versions = registry(workspace).search_model_versions(f"name = '{NAME}'")
        patterns = ("mlartifacts/*/artifacts/model", "encoders/*", "featurisers/*", "champions/*")
        return [len(versions), *(len(list(workspace.root.glob(each))) for each in patterns)]

    assert held(rolled_back) == [3, 3, 2, 3, 2] and held(maintained) == [1] * 5
    for version in (1, 2):  # the refused labels, and the rejected challenger's
        with pytest.raises(Exception, match=r"(?i)not found"):
            maintained.table("survival").query("SELECT * FROM t", version)


@pytest.mark.parametrize(("keep", "versions"), [(1, {1, 3}), (0, {3})])
def test_maintain_keeps_so_many_earlier_champions(promoted, tmp_path, keep, versions):
    workspace = copy_of(promoted.workspace, tmp_path / "w")
    limits = load_settings(None, ["maintain.keep_hours=0", f"maintain.keep_champions={keep}"])
    with tracking(workspace) as tracker:
        assert delete_old_versions(tracker, load_settings().maintain) == []  # all are new
        delete_old_versions(tracker, limits.maintain)
    left = registry(workspace).search_model_versions(f"name = '{NAME}'")
    assert {int(version.version) for version in left} == versions
    assert command("rollback", workspace=workspace) == 1 - keep


def test_retrain_scores_after_a_promotion_that_left_no_scores(kept, folder, tmp_path):
    workspace = copy_of(kept.workspace, tmp_path / "w")
    assert command("promote", workspace=workspace) == 0
    ending = retrain(workspace, folder / "corrected")
    assert (ending.outcome, set(scores(workspace).model_version)) == ("kept", {2})
    assert retrain(workspace, folder / "corrected").outcome == "unchanged"


def test_retrain_finishes_a_score_that_was_killed_before_its_last_table(first, folder, tmp_path):
    workspace = copy_of(first.workspace, tmp_path / "w")
    shutil.rmtree(workspace.table("candidates").path)
    assert retrain(workspace, folder / "first/g_patent.tsv").outcome == "kept"
    assert workspace.table("candidates").row_count()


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
        return data_problems(
            workspace, load_settings(None, overrides), day("2020-12-31"), Processed()
        )

    assert problems() == []
    (problem,) = problems("label.match_applications=false")
    assert "Only 0 records of commercial_license" in problem and "about 30" in problem

    # The USPTO's files end months apart, which is a fault only if they used to keep in step.
    def with_records_to_july(accepted):
        strict = load_settings(None, ["retrain.max_source_lag_days=100"])
        return data_problems(workspace, strict, day("2020-07-01"), accepted)

    assert with_records_to_july(Processed()) == []
    ends = {"data_end": day("2020-07-01"), "last_grant": day("2020-07-07")}
    assert "The conveyances have stopped" in with_records_to_july(Processed(**ends))[0]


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

"""Sales and pledges in one workspace, on the real energy patents."""

import json

import pandas as pd
import pytest

from patent_spark.answers import Answers
from patent_spark.platform.kept_settings import kept_events
from patent_spark.platform.workspace import Workspace
from tests.support import command, copy_of

EVENTS = ["sale", "security_interest"]
SETTINGS = {
    "label__event": "Sale, security_interest",
    "label__granted_from": "2010-06-01",
    "split__test_from": "2018-01-01",
    "train__models": "cox",
    "evaluate__resamples": 100,
}


@pytest.fixture(scope="module")
def both(spark, real_data, tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("events") / "workspace")
    assert command("run", real_data / "us_energy", workspace=workspace, **SETTINGS) == 0
    return workspace


def scores(workspace, table):
    return workspace.table(table).query("SELECT * FROM t").to_pandas().set_index("patent_id")


def test_each_event_has_its_own_results_and_shares_the_rest(both):
    for event, suffix in zip(EVENTS, ("", "_security_interest"), strict=True):
        metrics = json.loads((both.root / f"reports/latest{suffix}/metrics.json").read_text())
        stamp = both.table(f"scores{suffix}").current().stamp
        assert (metrics["event"], stamp["model_name"]) == (event, f"patent-spark-{event}")
    for shared in ("history", "embeddings", "encoders"):
        assert len(list((both.root / shared).iterdir())) == 1
    assert both.table("events").current().version == 0


def test_rank_and_the_api_show_the_events_side_by_side(both, tmp_path):
    sales, pledges = scores(both, "scores"), scores(both, "scores_security_interest")
    sold = pledges.index.difference(sales.index)[0]
    numbers = [*sales.index.intersection(pledges.index)[:3], sold]
    (tmp_path / "ours.txt").write_text("\n".join(numbers))
    assert command("rank", tmp_path / "ours.txt", "--out", tmp_path / "a.csv", workspace=both) == 0
    ranked = pd.read_csv(tmp_path / "a.csv")
    assert list(ranked.p_3y[:3]) == pytest.approx(list(sales.p_3y[numbers[:3]]))
    assert list(ranked.p_3y_security_interest) == pytest.approx(list(pledges.p_3y[numbers]))

    answers = Answers(both)
    events = answers.patent(sold)["events"]
    assert events["sale"]["no_score"] == "it already has a recorded sale"
    assert events["security_interest"]["p_3y"] == pledges.p_3y[sold]
    assert answers.patents.listed(answers.patents.find([sold]))[0]["events"] == events
    assert len(list(both.root.glob("catalogue*/*/*.duckdb"))) == 1
    idea = pd.DataFrame({"abstract": ["A valve that recovers heat from exhaust gas."]})
    alone = Answers(both, "security_interest").inventions(idea)[0]
    assert answers.inventions(idea)[0]["events"]["security_interest"]["p_3y"] == alone["p_3y"]


def test_an_event_that_is_given_to_rank_selects(both, tmp_path):
    pledges = scores(both, "scores_security_interest")
    (tmp_path / "ours.txt").write_text(pledges.index[0])
    arguments = ("rank", tmp_path / "ours.txt", "--out", tmp_path / "a.csv")
    assert command(*arguments, workspace=both, label__event="security_interest") == 0
    assert pd.read_csv(tmp_path / "a.csv").p_3y[0] == pytest.approx(pledges.p_3y.iloc[0])
    assert kept_events(both) == EVENTS


def test_the_crontab_goes_on_with_the_events_and_settings_of_the_workspace(
    both, real_data, tmp_path, capsys
):
    workspace = copy_of(both, tmp_path / "workspace")
    (tmp_path / "new.csv").write_text("patent number,grant date\n11999999,2023-10-10\n")
    for path, outcomes in ((real_data / "us_energy", {"unchanged"}), (tmp_path / "new.csv", None)):
        capsys.readouterr()
        assert command("retrain", path, workspace=workspace, retrain__check_data=False) == 0
        events = json.loads(capsys.readouterr().out)["events"]
        assert [own["model"] for own in events.values()] == [f"patent-spark-{e}" for e in EVENTS]
        assert {own["outcome"] for own in events.values()} <= (outcomes or {"promoted", "kept"})
    stamp = workspace.table("scores").current().stamp
    assert stamp["model_name"] == "patent-spark-sale"
    assert stamp["settings"]["label.granted_from"] == "2010-06-01"
    assert "11999999" in scores(workspace, "scores_security_interest").index


def test_one_event_is_rolled_back_alone(both, tmp_path, capsys):
    workspace = copy_of(both, tmp_path / "workspace")
    for stage in ("train", "promote", "score"):
        assert command(stage, workspace=workspace, cox__penalty=3) == 0
    assert command("rollback", workspace=workspace) == 1
    assert "Say which one" in capsys.readouterr().err
    assert command("rollback", workspace=workspace, label__event="security_interest") == 0
    versions = [Answers(workspace, event).about["model_version"] for event in EVENTS]
    assert versions == [2, 1] and kept_events(workspace) == EVENTS

"""Sales and lapses in one workspace, on the real energy patents."""

import json
import zipfile

import pandas as pd
import pytest

from patent_spark.answers import Answers
from patent_spark.platform.kept_settings import kept_events
from patent_spark.platform.workspace import Workspace
from tests.support import command, copy_of

EVENTS = ["sale", "lapse"]
SETTINGS = {
    "label__event": "Sale, lapse",
    "label__granted_from": "2010-06-01",
    "split__test_from": "2018-01-01",
    "train__models": "cox",
    "evaluate__resamples": 100,
}


@pytest.fixture(scope="module")
def both(spark, real_data, tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("events") / "workspace")
    folders = (real_data / name for name in ("us_energy", "us_energy_fees"))
    assert command("run", *folders, workspace=workspace, **SETTINGS) == 0
    return workspace


def scores(workspace, table):
    return workspace.table(table).query("SELECT * FROM t").to_pandas().set_index("patent_id")


def test_each_event_has_its_own_results_and_shares_the_rest(both):
    for event, suffix in zip(EVENTS, ("", "_lapse"), strict=True):
        metrics = json.loads((both.root / f"reports/latest{suffix}/metrics.json").read_text())
        stamp = both.table(f"scores{suffix}").current().stamp
        assert (metrics["event"], stamp["model_name"]) == (event, f"patent-spark-{event}")
    for shared in ("history", "embeddings", "encoders"):
        assert len(list((both.root / shared).iterdir())) == 1
    assert both.table("events").current().version == 0


def test_no_lapsed_patent_is_scored_and_a_reinstated_one_is_in_force(both, real_data):
    with zipfile.ZipFile(real_data / "us_energy_fees/MaintFeeEvents.zip") as archive:
        lines = archive.read(archive.namelist()[0]).decode().splitlines()
    expired, reinstated = (
        {line[:13].lstrip("0") for line in lines if line[52:56] == code}
        for code in ("EXP.", "EXPX")
    )
    status = scores(both, "legal_status").status
    assert set(status.index[status == "lapsed"]) == expired - reinstated
    assert status[list(reinstated)].tolist() == ["in_force"] * 5
    for table in ("scores", "scores_lapse"):
        assert set(scores(both, table).status) == {"in_force", "unverified"}
        assert not (expired - reinstated) & set(scores(both, table).index)
    assert Answers(both).patent(min(expired - reinstated))["no_score"] == "it has lapsed"


def test_the_owner_follows_the_records_and_no_candidate_is_of_its_group(both):
    owners = scores(both, "legal_status").owners
    assert [*owners["10407361"], *owners["9489601"]] == ["LUMMUS TECHNOLOGY LLC", "WAYMO LLC"]
    parties = both.table("parties").query("SELECT * FROM t").to_pandas().set_index("name")
    found = scores(both, "candidates").join(parties, "candidate").reset_index()
    held = owners.explode().map(parties.group).rename("group").reset_index()
    assert len(found) > 1000 and found.merge(held, on=["patent_id", "group"]).empty
    assert not found.duplicated(["patent_id", "party"]).any()
    assert set(found.type) <= {"company", "person", "university"}


def test_a_fee_that_is_paid_rules_out_a_lapse(both):
    rows = scores(both, "scores_lapse").join(scores(both, "legal_status").next_fee_due)
    years = (pd.to_datetime(rows.next_fee_due) - pd.to_datetime(rows.as_of)).dt.days / 365
    assert (rows.p_1y[years > 0.6] == 0).all() and (rows.p_1y[years < 0.4] > 0).all()
    assert 0.1 < rows.p_3y[years < 2].mean() < 0.4


def test_rank_and_the_api_show_the_events_side_by_side(both, tmp_path):
    sales, lapses = scores(both, "scores"), scores(both, "scores_lapse")
    sold = lapses.index.difference(sales.index)[0]
    numbers = [*sales.index.intersection(lapses.index)[:3], sold]
    (tmp_path / "ours.txt").write_text("\n".join(numbers))
    assert command("rank", tmp_path / "ours.txt", "--out", tmp_path / "a.csv", workspace=both) == 0
    ranked = pd.read_csv(tmp_path / "a.csv")
    assert list(ranked.p_3y[:3]) == pytest.approx(list(sales.p_3y[numbers[:3]]))
    assert list(ranked.p_3y_lapse) == pytest.approx(list(lapses.p_3y[numbers]))

    answers = Answers(both)
    events = answers.patent(sold)["events"]
    assert events["sale"]["no_score"] == "it already has a recorded sale"
    assert events["lapse"]["p_3y"] == lapses.p_3y[sold]
    assert answers.patents.listed(answers.patents.find([sold]))[0]["events"] == events
    assert len(list(both.root.glob("catalogue*/*/*.duckdb"))) == 1
    idea = pd.DataFrame({"abstract": ["A valve that recovers heat from exhaust gas."]})
    alone = Answers(both, "lapse").inventions(idea)[0]
    assert answers.inventions(idea)[0]["events"]["lapse"]["p_3y"] == alone["p_3y"]


def test_an_event_that_is_given_to_rank_selects(both, tmp_path):
    lapses = scores(both, "scores_lapse")
    (tmp_path / "ours.txt").write_text(lapses.index[0])
    arguments = ("rank", tmp_path / "ours.txt", "--out", tmp_path / "a.csv")
    assert command(*arguments, workspace=both, label__event="lapse") == 0
    assert pd.read_csv(tmp_path / "a.csv").p_3y[0] == pytest.approx(lapses.p_3y.iloc[0])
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
    assert "11999999" in scores(workspace, "scores_lapse").index


def test_one_event_is_rolled_back_alone(both, tmp_path, capsys):
    workspace = copy_of(both, tmp_path / "workspace")
    for stage in ("train", "promote", "score"):
        assert command(stage, workspace=workspace, cox__penalty=3) == 0
    assert command("rollback", workspace=workspace) == 1
    assert "Say which one" in capsys.readouterr().err
    assert command("rollback", workspace=workspace, label__event="lapse") == 0
    versions = [Answers(workspace, event).about["model_version"] for event in EVENTS]
    assert versions == [2, 1] and kept_events(workspace) == EVENTS

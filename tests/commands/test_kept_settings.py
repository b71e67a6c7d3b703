import json

import pytest

from jobs.cli import main
from patent_spark.platform.kept_settings import kept_settings
from patent_spark.platform.provenance import Stage
from patent_spark.settings import load_settings
from tests.conftest import STUDY
from tests.support import command

AS_BUILT = {key.replace("__", "."): value for key, value in STUDY.items()}


def test_a_run_without_settings_goes_on_as_the_workspace_was_built(copied, corpus, capsys):
    study = (copied.root / "studies/latest.json").read_text()
    assert command("run", corpus, workspace=copied) == 0
    assert (copied.root / "studies/latest.json").read_text() == study
    assert "split.test_from=2017-01-01" in capsys.readouterr().err


def test_a_given_setting_replaces_the_kept_one_and_says_so(copied, corpus, capsys):
    assert command("ingest", corpus, workspace=copied, train__max_epochs=9) == 0
    assert "train.max_epochs=9 replaces 4" in capsys.readouterr().err
    assert command("status", workspace=copied) == 0
    said = capsys.readouterr().out
    assert "Settings: split.test_from=2017-01-01 train.max_epochs=9 evaluate.resamples=100" in said
    assert "Next: `train` ran with train.max_epochs=4, not 9." in said


def test_defaults_forgets_the_kept_settings(copied, corpus):
    assert command("ingest", corpus, "--defaults", workspace=copied, train__seed=7) == 0
    assert kept_settings(copied) == {"train.seed": 7}


def test_one_off_settings_and_those_of_a_failed_command_are_not_kept(copied, corpus):
    one_off = {"ingest__replace": True, "retrain__check_data": False, "maintain__keep_hours": 0}
    assert command("ingest", corpus, workspace=copied, **one_off) == 0
    assert command("train", workspace=copied, train__models="forest") == 1
    assert kept_settings(copied) == AS_BUILT


def test_a_folder_of_an_encoder_is_kept_by_its_whole_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("Bert", "lsa"):
        (tmp_path / name).mkdir()
    assert load_settings(None, ["text.encoder=Bert"]).text.encoder == str(tmp_path / "Bert")
    assert load_settings(None, ["text.encoder=lsa"]).text.encoder == "lsa"


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("label.event=sale", "built with label.event=commercial_license, not sale"),
        ("train.max_epochs=9", "built with train.max_epochs=4, not 9"),
    ],
)
@pytest.mark.parametrize("reading", ["status", "rank a.csv --out b.csv", "serve", "rollback"])
def test_a_reading_command_stops_at_a_contradiction(studied, reading, setting, message, capsys):
    assert main([*reading.split(), f"--workspace={studied.root}", f"--set={setting}"]) == 1
    assert message in capsys.readouterr().err and kept_settings(studied) == AS_BUILT


def test_a_recipe_follows_versions_inputs_and_own_settings_but_not_the_code(monkeypatch):
    def recipe(*overrides, version=1, used_version=1, table="a@1"):
        stage = Stage("labels", version, ("label",), (Stage("history", used_version),))
        return stage.provenance(load_settings(None, overrides), {"patents": table}).recipe

    plain = recipe()
    changed = (recipe("label.origin=filing"), recipe(version=2), recipe(used_version=2))
    assert len({plain, *changed, recipe(table="a@2")}) == 5
    monkeypatch.setattr("patent_spark.platform.provenance.code_version", lambda: "edited")
    assert recipe("train.seed=1") == plain


def test_the_code_is_logged_with_each_result(studied):
    metrics = json.loads((studied.root / "reports/latest/metrics.json").read_text())
    assert metrics["code"] == studied.table("scores").current().stamp["code"] != ""

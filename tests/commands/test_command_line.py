import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from jobs.cli import main
from patent_spark.errors import without_secrets
from patent_spark.platform.prerequisites import missing
from patent_spark.platform.workspace import Workspace
from patent_spark.settings import load_settings
from scripts import settings_page
from tests.support import command

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("label.evnt=sale", "Did you mean label.event?"),
        ("workers=2", "Did you mean train.workers?"),
        ("label.event=sold", "label.event cannot be 'sold' (in --set): input should be"),
        ("train.workers=0", "train.workers cannot be '0'"),
        ("split.test_from=2018", "write the date as YYYY-MM-DD"),
        ("split.test_from=01/02/2018", "write the date as YYYY-MM-DD"),
        ("split.test_from=2018-02", "write the date as YYYY-MM-DD"),
        ("train.models=cox,forest", "train.models cannot hold 'forest'"),
        ("train.shared_memory=false", "Unknown setting 'train.shared_memory'"),
        ("registry.namespace=main", "write it as CATALOG.SCHEMA"),
        ("train.models", "has no value"),
    ],
)
def test_a_bad_setting_is_refused_before_spark_starts(
    setting, message, workspace, monkeypatch, capsys
):
    monkeypatch.delattr(Workspace, "spark")
    assert main(["run", "anywhere", f"--workspace={workspace.root}", "--set", setting]) == 1
    assert message in capsys.readouterr().err and not workspace.table("patents").exists()


def test_set_wins_over_the_profile_which_wins_over_the_defaults(tmp_path):
    profile = tmp_path / "own.yaml"
    profile.write_bytes("\ufeffLabel:\r\n  event: sale\r\ntrain.seed: 1\r\nsplit:\r\n".encode())
    settings = load_settings(str(profile), ["train.seed=2", "train.models=[cox, cure]"])
    assert (settings.label.event, settings.train.seed, settings.train.models) == (
        "sale",
        2,
        ("cox", "cure"),
    )


@pytest.mark.parametrize("spelling", ["2018-02-01", "2018/02/01", "20180201", "1 Feb 2018"])
def test_case_and_unambiguous_date_spellings_do_not_matter(spelling):
    settings = load_settings(None, [f"split.test_from={spelling}", "Label.Event=SALE"])
    assert (str(settings.split.test_from), settings.label.event) == ("2018-02-01", "sale")


def test_the_settings_page_is_what_the_classes_say():
    assert settings_page.PAGE.read_text() == settings_page.page(), "run `make docs`"


def test_a_stage_names_the_earliest_one_that_is_missing(workspace, capsys):
    assert command("train", workspace=workspace) == 1
    assert "Run `patent-spark ingest` first" in capsys.readouterr().err


def test_a_newer_workspace_is_refused_by_name(workspace, capsys):
    workspace.create()
    (workspace.root / "workspace.json").write_text(json.dumps({"format_version": 99}))
    assert command("status", workspace=workspace) == 1
    assert f"{workspace.root}/workspace.json has format version 99" in capsys.readouterr().err


def test_status_imports_nothing_heavy(studied):
    script = (
        "import sys; from jobs.cli import main; assert main(sys.argv[1:]) == 0;"
        "assert not {'torch', 'mlflow', 'pyspark', 'pandas'} & set(sys.modules)"
    )
    subprocess.run(
        [sys.executable, "-c", script, "status", "--workspace", studied.root], check=True
    )


def test_spark_submit_runs_a_job_with_a_quiet_terminal(corpus, workspace, tmp_path):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    job = ["spark-submit", ROOT / "jobs/ingest.py", corpus / "patentsview/g_patent.tsv"]
    result = subprocess.run(
        job, env=environment, cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert workspace.table("patents").row_count() == 4000
    assert " INFO " not in result.stdout + result.stderr
    assert "Warning:" not in result.stdout + result.stderr


def test_missing_prerequisites_are_named_with_a_remedy(monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("JAVA_HOME", raising=False)
    monkeypatch.delenv("CXX", raising=False)
    lines = missing("python", "java", "c++", "cmake").splitlines()
    assert [line.split(":")[0] for line in lines] == [
        "Missing Java 25 or later",
        "Missing a C++ compiler",
        "Missing CMake",
    ]
    assert all("install" in line for line in lines)


def test_passwords_are_cut_from_uris():
    assert (
        without_secrets("at postgresql://me:p@ss@db/x?password=1 now") == "at postgresql://db/x now"
    )


def test_the_simulations_true_probabilities_are_true(tmp_path, workspace):
    folder = tmp_path / "corpus"
    assert (
        command(
            "simulate",
            folder,
            workspace=workspace,
            simulate__patents=30_000,
            simulate__license_rate=0.1,
            simulate__drift=1,
        )
        == 0
    )
    names = ("assignment", "assignor", "assignee", "documentid")
    records, *others = (pd.read_csv(folder / f"assignments/{name}.csv") for name in names)
    for other in others:
        records = records.merge(other, on="rf_id")
    is_licence = records.convey_text.str.match(
        "(NON-)?EXCLUSIVE|LICENSE"
    ) & ~records.ee_name.str.startswith("UNITED STATES")
    licences = records[is_licence & records.grant_doc_num.notna()]
    patents = pd.read_csv(folder / "patentsview/g_patent.tsv", sep="\t", index_col="patent_id")
    first = pd.to_datetime(licences.groupby("grant_doc_num").exec_dt.min()).reindex(patents.index)
    within = (first - pd.to_datetime(patents.patent_date)).dt.days.between(1, 1095).to_numpy()
    true = pd.read_parquet(folder / "truth.parquet").true_p_3y.to_numpy()
    for group in (true < 0.06, true >= 0.06):
        rows = group & (patents.patent_date < "2019").to_numpy()
        assert within[rows].mean() == pytest.approx(true[rows].mean(), rel=0.15)
    assert licences.groupby("rf_id").size().max() > 10
    assert command("simulate", folder, workspace=workspace) == 1

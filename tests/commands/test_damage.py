"""Workspaces that were moved, copied or damaged, and commands that were interrupted."""

import json
import os
import shutil
import signal
import subprocess
import sys

import pytest

from patent_spark.answers import Answers
from patent_spark.answers.selection import Selection
from patent_spark.platform.workspace import Workspace
from tests.support import champion_scores_elsewhere, command, copy_of, file_states

CLI = [sys.executable, "-c", "import sys, jobs.cli; sys.exit(jobs.cli.main())"]


def test_a_copy_writes_nothing_into_its_original(copied, tmp_path):
    second, before = copy_of(copied, tmp_path / "second"), file_states(copied.root)
    assert command("train", workspace=second, train__models="cox") == 0
    assert command("promote", workspace=second) == 0
    assert file_states(copied.root) == before
    assert len(list(second.root.glob("mlartifacts/*/artifacts/model"))) == 2


def test_the_champion_of_a_moved_workspace_loads(copied, tmp_path):
    moved = copied.root.rename(tmp_path / "moved")
    subprocess.run([*CLI, "status", f"--workspace={moved}"], check=True)
    patents = Workspace(moved).table("patents").query("SELECT * FROM t LIMIT 5").to_pandas()
    assert champion_scores_elsewhere(moved, patents).p_3y.between(1e-6, 1).all()


def cut(file, share=0.5):
    os.truncate(file, int(file.stat().st_size * share))
    return file


DAMAGE = {
    "table": lambda w: cut(w.table("survival").files()[0]["path"]),
    "log": lambda w: cut(next(w.table("scores").path.glob("_delta_log/*.json")), 0.9).parent,
    "database": lambda w: cut(w.root / "mlflow.db"),
    "empty database": lambda w: cut(w.root / "mlflow.db", 0),
    "facts": lambda w: shutil.rmtree(w.root / "facts") or w.root / "facts",
    "a file of facts": lambda w: cut(next(w.root.glob("facts/*/*.parquet"))),
    "catalogue": lambda w: cut(next(w.root.glob("catalogue/*/catalogue.duckdb"))),
    "ledger": lambda w: cut(w.root / "facts/ledger.json"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_status_and_the_scheduled_job_name_the_damaged_file(copied, corpus, damage, capsys):
    damaged = DAMAGE[damage](copied)
    for arguments in (["status"], ["retrain", corpus]):
        assert command(*arguments, workspace=copied) == 1
        message = capsys.readouterr().err
        assert str(damaged) in message and ("Restore" in message or "Delete" in message)


def test_a_stage_that_meets_a_cut_file_names_it_and_the_repair_works(copied, corpus, capsys):
    damaged, before = cut(copied.table("scores").files()[0]["path"]), Answers(copied)
    shutil.rmtree(copied.root / "catalogue")
    assert command("score", workspace=copied) == 1
    assert f"{damaged} is damaged" in capsys.readouterr().err

    shutil.rmtree(copied.table("scores").path)
    assert command("run", corpus, workspace=copied) == 0
    best = before.patents.listed(before.patents.first(Selection(), 1))[0]
    assert Answers(copied).patent(best["patent_id"])["p_3y"] == pytest.approx(best["p_3y"])


def test_a_reader_keeps_its_catalogue_until_it_has_finished(copied):
    reader, (folder,) = Answers(copied), copied.root.glob("catalogue/*")
    shutil.rmtree(copied.table("scores").path)
    assert command("score", workspace=copied) == 0
    assert reader.is_outdated() and not Answers(copied).is_outdated()
    assert (folder / "catalogue.duckdb").exists() and reader.patents.largest_owners(1)

    del reader
    assert command("maintain", workspace=copied) == 0
    assert not folder.exists()


@pytest.mark.parametrize("cue", ["Starting Spark", "Scoring live patents"])
def test_ctrl_c_gives_130_and_a_true_summary(copied, corpus, cue):
    shutil.rmtree(copied.table("scores").path)
    with subprocess.Popen(
        [*CLI, "retrain", corpus, f"--workspace={copied.root}"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # as in a terminal
    ) as job:
        next(line for line in job.stderr if cue in line)
        os.killpg(job.pid, signal.SIGINT)
        said, complaints = job.stdout.read(), job.stderr.read()
    assert (job.returncode, json.loads(said)["outcome"]) == (130, "interrupted")
    assert complaints == "Interrupted. Run the same command again to finish.\n"
    assert json.loads((copied.root / "reports/retrain.json").read_text()) == json.loads(said)

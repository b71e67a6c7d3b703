"""Kills the job in each stage, kills a rank and fills the disk, in local mode."""

import json
import shutil
import sys
import tempfile
import time
from pathlib import Path

import psutil

from patent_spark.platform.workspace import Workspace
from scripts.deliveries import write_delivery
from scripts.servers import BIN
from scripts.trial import FAILED, all_end, expect, ranks, run

SETTINGS = [
    "--set=train.models=cox,deepsurv",
    "--set=checkpoint.seconds=0",
    "--set=evaluate.resamples=100",
]
# What the job prints when it is in the midst of each stage, and how long to let it go on.
CUES = {
    "Writing conveyances": 0.0,
    "Computing survival times": 0.0,
    "texts to go": 0.5,
    "deepsurv 3:": 0.0,
    "Writing the report": 0.3,
    "Registering the model": 0.1,
    "Scoring live patents": 1.0,
}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        corpus = scratch / "corpus"
        run([BIN / "patent-spark", "simulate", corpus, "--set=simulate.patents=30000"])
        kill_in_each_stage(scratch, corpus)
        kill_a_rank(Workspace(scratch / "killed"))
        fill_the_disk(scratch, corpus)


def job(name: str, workspace: Workspace, *arguments: object) -> list[object]:
    return [BIN / "patent-spark", name, "--workspace", workspace.root, *SETTINGS, *arguments]


def results(workspace: Workspace) -> tuple[object, ...]:
    """The champion, the report's figures and the scores. Reading them shows that they are whole."""
    import mlflow

    for table in workspace.root.glob("tables/*"):
        workspace.table(table.name).query("SELECT * FROM t")
    client = mlflow.MlflowClient(workspace.tracking_uri, workspace.tracking_uri)
    champion = client.get_model_version_by_alias("patent-spark-commercial_license", "champion")
    metrics = json.loads((workspace.root / "reports/latest/metrics.json").read_text())
    assert (workspace.root / "reports/latest/report.html").read_text().endswith("</html>")
    scores = workspace.table("scores").query("SELECT patent_id, round(p_3y, 7) FROM t ORDER BY 1")
    return champion.tags["model"], metrics["models"]["deepsurv"]["c_index"], scores.to_pydict()


def kill_in_each_stage(scratch: Path, corpus: Path) -> None:
    unbroken, killed = Workspace(scratch / "unbroken"), Workspace(scratch / "killed")
    ending = run(job("run", unbroken, corpus))
    expect(ending.code == 0, "an unbroken run", ending)
    ending = run(job("run", killed, write_delivery(corpus, scratch / "early", range(1990, 2020))))
    expect(ending.code == 0, "a run on the earlier years, as the last good state", ending)
    before, outputs = results(killed), ""
    for cue, delay in CUES.items():
        family: list[psutil.Process] = []

        def kill(
            driver: psutil.Process, delay: float = delay, family: list[psutil.Process] = family
        ) -> None:
            time.sleep(delay)
            family += driver.children(recursive=True)
            driver.kill()

        ending = run(job("run", killed, corpus), cue, kill)
        outputs += ending.output
        holds = all_end(family) and results(killed)[2] in (before[2], results(unbroken)[2])
        expect(holds, f"kill -9 at {cue!r}: all is readable, and no process is left", ending)
    ending = run(job("run", killed, corpus))
    expect(results(killed) == results(unbroken), "the rerun ends as the unbroken run did", ending)
    expect("deepsurv: going on from epoch" in outputs, "training went on from its checkpoint")
    (cache,) = killed.root.glob("embeddings/*")
    texts = killed.table(f"../embeddings/{cache.name}").query(
        "SELECT count(*), count(DISTINCT text_hash) FROM t"
    )
    expect(texts[0][0] == texts[1][0], "no text was stored twice")


def kill_a_rank(workspace: Workspace) -> None:
    alive: list[psutil.Process] = []

    def kill(_: psutil.Process) -> None:
        alive.extend(ranks())
        alive[-1].kill()

    ending = run(job("train", workspace, "--set=train.workers=2"), "deepsurv 2:", kill)
    holds = (
        ending.code == 1 and "worker failed" in ending.output and "Traceback" not in ending.output
    )
    expect(
        holds and ending.seconds < 60 and all_end(alive),
        "a rank dies: a clear failure, and no rank left",
        ending,
    )
    ending = run(job("train", workspace, "--set=train.workers=2"))
    expect(ending.code == 0 and "going on from" in ending.output, "the rerun resumes", ending)


def fill_the_disk(scratch: Path, corpus: Path) -> None:
    """On a small file system in memory that only this one command can see."""
    if not shutil.which("unshare"):
        sys.exit("Missing `unshare`, which the last trial needs. It comes with Linux's util-linux.")
    disk = scratch / "disk"
    disk.mkdir()
    script = 'mount -t tmpfs -o size=45m tmpfs "$0" && "$@"; code=$?\n'
    script += '"$1" status --workspace "$0"; exit $code'
    ending = run(
        [
            "unshare",
            "--map-root-user",
            "--mount",
            "sh",
            "-c",
            script,
            disk,
            *job("run", Workspace(disk), corpus),
        ]
    )
    holds = (
        ending.code == 1 and "No space left" in ending.output and "Traceback" not in ending.output
    )
    expect(
        holds and "Champion" not in ending.output and "Next:" in ending.output,
        "the disk fills: a clear error, and no promotion",
        ending,
    )


if __name__ == "__main__":
    main()
    raise SystemExit(bool(FAILED))

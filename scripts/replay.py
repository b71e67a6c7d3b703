"""Five yearly deliveries of simulated data, one corrupt, on a standalone cluster with S3."""

import json
import os
import tempfile
from pathlib import Path
from typing import Any

import psutil

from patent_spark.platform.workspace import Workspace
from scripts.cluster import standalone_cluster
from scripts.deliveries import write_delivery
from scripts.servers import BIN, BUCKET, s3_and_mlflow
from scripts.trial import FAILED, all_end, expect, ranks, run

JOBS = Path(__file__).parents[1] / "jobs"
WORKSPACE = f"s3a://{BUCKET}/workspace"
OPTIONS = [
    "--workspace",
    WORKSPACE,
    "--config=cluster",
    "--set=train.workers=2",
    "--set=train.models=cox,deepsurv",
]


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as scratch,
        s3_and_mlflow(Path(scratch, "servers")) as client,
        standalone_cluster(Path(scratch, "cluster")) as submit,
    ):
        os.environ |= client
        replay(Path(scratch), submit)
        secret = client["AWS_SECRET_ACCESS_KEY"].encode()
        logs = [Workspace(WORKSPACE).log_file, *Path(scratch).glob("cluster/worker-*/**/std*")]
        kept = [
            *logs,
            Path(scratch, "servers/mlflow/mlflow.db"),
            *Workspace(WORKSPACE).root.glob("reports/*/*"),
        ]
        expect(
            not any(secret in path.read_bytes() for path in kept),
            "the secret key is in no log, report or run",
        )


def replay(scratch: Path, submit: list[str]) -> None:
    corpus, inbox, workspace = scratch / "corpus", scratch / "inbox", Workspace(WORKSPACE)
    run([BIN / "patent-spark", "simulate", corpus, "--config=demo"])

    def job(name: str, *arguments: object) -> list[object]:
        return [*submit, JOBS / f"{name}.py", *OPTIONS, *arguments]

    def retrain(claim: str, outcomes: str, code: int, *settings: str) -> dict[str, Any]:
        ending = run(job("retrain", inbox, *settings))
        lines = [line for line in ending.output.splitlines() if line.startswith('{"outcome"')]
        summary = json.loads(lines[0]) if lines else {"outcome": "?", "reasons": []}
        holds = summary["outcome"] in outcomes.split() and ending.code == code
        expect(holds, f"{claim}: {summary['outcome']}. {' '.join(summary['reasons'])}", ending)
        return summary

    def scores() -> tuple[set[int], float]:
        rows = workspace.table("scores").query(
            "SELECT model_version, p_3y FROM t ORDER BY patent_id"
        )
        return set(rows["model_version"].to_pylist()), float(rows["p_3y"].to_numpy().sum())

    write_delivery(corpus, inbox / "2018", range(1990, 2019))
    first = retrain("all up to 2018", "promoted", 0)
    retrain("the same files again", "unchanged", 0)

    write_delivery(corpus, inbox / "2019", range(2019, 2020))
    ending = run(job("retrain", inbox), "cox_search 1:", _kill_an_executor)
    expect(
        ending.code == 1 and ending.seconds < 60 and all_end(ranks()),
        "an executor dies in training: a failure, and no rank left",
        ending,
    )
    second = retrain("2019", "promoted kept", 0)
    expect(
        second["timeline"]["test_from"] > first["timeline"]["test_from"], "the split moved forward"
    )

    good = scores()
    write_delivery(corpus, inbox / "2020", range(2020, 2021), without_licences=True)
    retrain("2020, exported without its licences", "refused", 3)
    expect(scores() == good, "the scores are as they were")

    write_delivery(corpus, inbox / "2020-corrected", range(2020, 2021))
    write_delivery(corpus, inbox / "2021", range(2021, 2022))
    third = retrain(
        "2020 corrected, and 2021, by the torch backend",
        "promoted kept",
        0,
        "--set=train.backend=torch",
    )
    good = scores()

    write_delivery(corpus, inbox / "2022", range(2022, 2023))
    busy = []
    overlap = [BIN / "patent-spark", "retrain", inbox, *OPTIONS]
    ending = run(job("run", inbox), "[2/7 label]", lambda _: busy.append(run(overlap)))
    expect(busy[0].code == 4, "an overlapping run leaves at once", busy[0])
    expect(ending.code == 0 and scores() != good, "2022, by `run`: a new champion", ending)

    ending = run(job("rollback"))
    expect(
        ending.code == 0 and scores() == good,
        f"rollback restores the scores of version {third['champion_version']}",
        ending,
    )
    retrain("after the rollback", "unchanged", 0)
    ending = run(job("maintain", "--set=maintain.keep_hours=0"))
    oldest = workspace.table("features").query("SELECT count(text) FROM t", 0)[0][0].as_py()
    expect(
        ending.code == 0 and oldest and scores() == good,
        "maintain keeps what version 1 was trained on",
        ending,
    )
    ending = run(job("train", "--set=train.workers=3"))
    expect(
        ending.code == 1 and "only 2 tasks" in ending.output,
        "three workers on two slots is an error",
        ending,
    )


def _kill_an_executor(_: psutil.Process) -> None:
    executor = next(parent for parent in ranks()[-1].parents() if parent.name() == "java")
    executor.kill()


if __name__ == "__main__":
    main()
    raise SystemExit(bool(FAILED))

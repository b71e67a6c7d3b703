"""Five yearly deliveries of simulated data, one corrupt, on three test hosts."""

import json
import os
import re
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from patent_spark.platform.jars import delta_jars, s3_jars
from patent_spark.platform.storage import for_arrow, location
from patent_spark.platform.workspace import Workspace
from patent_spark.settings import Settings
from scripts.cluster import ENVIRONMENT, INSTALLED_JARS, Cluster, standalone_cluster
from scripts.deliveries import write_delivery
from scripts.hosts import BRIDGE_ADDRESS, check_prerequisites, enter_private_network
from scripts.servers import BIN, BUCKET, s3_and_mlflow
from scripts.trial import FAILED, Ending, all_end, expect, ranks, run

WORKSPACE, INBOX = f"s3a://{BUCKET}/workspace", f"s3a://{BUCKET}/inbox"
OPTIONS = [f"--workspace={WORKSPACE}", "--config=cluster", "--set=evaluate.resamples=100"]
TWO_MODELS = "--set=train.models=cox,deepsurv"
TWO_WORKERS = [TWO_MODELS, "--set=train.workers=2", "--set=checkpoint.seconds=0"]
EVENT_LOGS = "head/events/*/events*"
DYNAMIC_ALLOCATION = {
    "spark.dynamicAllocation.enabled": "true",
    "spark.dynamicAllocation.shuffleTracking.enabled": "true",
}


def main() -> None:
    check_prerequisites()
    delta_jars(), s3_jars()  # fetched while there is a network
    enter_private_network()
    with (
        tempfile.TemporaryDirectory() as scratch,
        s3_and_mlflow(Path(scratch, "servers"), BRIDGE_ADDRESS) as client,
        standalone_cluster(Path(scratch), client) as cluster,
    ):
        os.environ |= client
        run([BIN / "patent-spark", "simulate", Path(scratch, "corpus"), "--config=demo"])
        replay = Replay(Path(scratch), cluster, Workspace(WORKSPACE))
        replay.deliver("2018", range(1990, 2019))
        replay.refuse_a_workspace_on_one_host()
        first = replay.train_by_default_under_dynamic_allocation()
        replay.lose_a_host_in_features(first)
        replay.refuse_a_corrupt_delivery()
        replay.lose_a_host_in_training()
        replay.run_roll_back_and_maintain()
        replay.check_what_was_stored(client["AWS_SECRET_ACCESS_KEY"])


@dataclass(frozen=True)
class Replay:
    scratch: Path
    cluster: Cluster
    workspace: Workspace

    def refuse_a_workspace_on_one_host(self) -> None:
        ending = run([*self.cluster.submit("retrain"), INBOX, "--workspace=/tmp/only-here"])
        refused = ending.code == 1 and "cannot see the workspace /tmp/only-here" in ending.output
        expect(
            refused and not any(self.scratch.glob("*/only-here")),
            "a workspace that executors cannot see is refused, and nothing is written",
            ending,
        )

    def train_by_default_under_dynamic_allocation(self) -> dict[str, Any]:
        with _times_with_a_rank() as times:
            ending = run(self.job("retrain", INBOX, spark=INSTALLED_JARS | DYNAMIC_ALLOCATION))
        summary = _expect_outcome("all up to 2018, with dynamic allocation", ending, "promoted")
        saved_by_a_rank = {
            file.parent.name
            for file in self.workspace.root.glob("studies/**/training.json")
            if any(abs(file.stat().st_mtime - moment) < 2 for moment in times)
        }
        spark_jobs = "".join(log.read_text() for log in self.scratch.glob(EVENT_LOGS))
        expect(
            saved_by_a_rank == set(Settings().train.models)
            and re.search(r"collect at \S*xgboost_tasks.py", spark_jobs),
            f"the executors trained the default models: {', '.join(sorted(saved_by_a_rank))}",
        )
        _expect_outcome("the same files again", run(self.job("retrain", INBOX)), "unchanged")
        return summary

    def lose_a_host_in_features(self, before: dict[str, Any]) -> None:
        self.deliver("2019", range(2019, 2020))
        lost = self.cluster.workers[1]

        def lose(_: object) -> None:
            time.sleep(2)  # by when its tasks are running
            lost.stop()

        ending = run(self.job("retrain", INBOX, TWO_MODELS), "Writing features", lose)
        summary = _expect_outcome("2019, with a host lost in `features`", ending, "promoted kept")
        ids = "SELECT patent_id FROM t {} ORDER BY patent_id"
        featurised = self.workspace.table("features").query(ids.format(""))
        patents = self.workspace.table("patents").query(ids.format("WHERE patent_type = 'utility'"))
        expect(featurised.to_pydict() == patents.to_pydict(), "each patent has its features, once")
        expect(
            summary["timeline"]["test_from"] > before["timeline"]["test_from"],
            "the split moved forward",
        )
        self.cluster.start(lost)

    def refuse_a_corrupt_delivery(self) -> None:
        good = self.scores()
        self.deliver("2020", range(2020, 2021), without_licences=True)
        ending = run(self.job("retrain", INBOX, TWO_MODELS))
        _expect_outcome("2020, exported without its licences", ending, "refused", code=3)
        expect(self.scores() == good, "the scores are as they were")

    def lose_a_host_in_training(self) -> None:
        self.deliver("2020-corrected", range(2020, 2021))
        self.deliver("2021", range(2021, 2022))
        job, lost = self.job("retrain", INBOX, *TWO_WORKERS), self.cluster.workers[0]

        def lose(_: object) -> None:
            hosts = [host.name for host in self.cluster.workers if any(map(host.runs, ranks()))]
            expect(len(hosts) == 2, f"Horovod's ranks are on {' and '.join(hosts)}")
            lost.stop()

        ending = run(job, "deepsurv 2:", lose)
        _expect_outcome(
            "2020 corrected and 2021, with a host lost in training", ending, "failed", 1
        )
        clear = "worker failed" in ending.output and "Traceback" not in ending.output
        expect(clear and all_end(ranks()), "the failure is clear, and no rank is left", ending)
        self.cluster.start(lost)
        ending = run(job)
        _expect_outcome("the same command again", ending, "promoted kept")
        expect("deepsurv: going on from" in ending.output, "it went on from the checkpoint")

    def run_roll_back_and_maintain(self) -> None:
        good, busy = self.scores(), []
        self.deliver("2022", range(2022, 2023))
        overlap = self.cluster.head.command(ENVIRONMENT / "bin/patent-spark", "retrain", INBOX)
        ending = run(
            self.job("run", INBOX, *TWO_WORKERS, "--set=train.backend=torch"),
            "[2/7 label]",
            lambda _: busy.append(run([*overlap, *OPTIONS])),
        )
        expect(busy[0].code == 4, "an overlapping run leaves at once", busy[0])
        holds = ending.code == 0 and self.scores() != good
        expect(holds, "2022, by `run` and the torch backend: a new champion", ending)

        ending = run(self.job("rollback", spark={}))
        holds = ending.code == 0 and self.scores() == good
        expect(holds, "rollback, with JARs that the job sends, restores the scores", ending)
        _expect_outcome("after the rollback", run(self.job("retrain", INBOX)), "unchanged")

        files = set(self.workspace.root.glob("tables/**/*.parquet"))
        ending = run(self.job("maintain", "--set=maintain.keep_hours=0"))
        deleted = files - set(self.workspace.root.glob("tables/**/*.parquet"))
        oldest = self.workspace.table("features").query("SELECT count(text) FROM t", 0)[0][0]
        holds = ending.code == 0 and bool(deleted) and oldest.as_py() and self.scores() == good
        expect(holds, f"maintain deletes {len(deleted)} files, and keeps version 1's", ending)

    def check_what_was_stored(self, secret: str) -> None:
        commits = list(self.workspace.root.glob("**/_delta_log/*.json"))
        actions = (json.loads(line) for file in commits for line in file.read_text().splitlines())
        engines = [a["commitInfo"].get("engineInfo", "") for a in actions if "commitInfo" in a]
        expect(
            0 < len(commits) == sum(engine.startswith("Apache-Spark/") for engine in engines),
            f"all {len(commits)} commits name Spark as their engine: {', '.join(set(engines))}",
        )
        patterns = ("head/cache/logs/*", "*/log.txt", "*/work/*/*/std*", "servers/*/mlflow.db")
        found = [list(self.scratch.glob(pattern)) for pattern in (*patterns, EVENT_LOGS)]
        found.append(list(self.workspace.root.glob("reports/*/*")))
        expect(
            all(found) and not any(secret.encode() in f.read_bytes() for fs in found for f in fs),
            "the secret key is in no log, report or run",
        )

    def job(
        self, name: str, *arguments: object, spark: Mapping[str, object] = INSTALLED_JARS
    ) -> list[object]:
        return [*self.cluster.submit(name, spark), *arguments, *OPTIONS]

    def deliver(self, name: str, years: range, without_licences: bool = False) -> None:
        folder = self.scratch / "deliveries" / name
        write_delivery(self.scratch / "corpus", folder, years, without_licences)
        target, filesystem = for_arrow(location(INBOX) / name)
        filesystem.put(f"{folder}/", f"{target}/", recursive=True)

    def scores(self) -> dict[str, list[Any]]:
        scores = "SELECT model_version, round(p_3y, 7) FROM t ORDER BY patent_id"
        return dict(self.workspace.table("scores").query(scores).to_pydict())


def _expect_outcome(claim: str, ending: Ending, outcomes: str, code: int = 0) -> dict[str, Any]:
    """`retrain`'s whole standard output must be one line of JSON."""
    is_json = ending.stdout.startswith("{") and ending.stdout.count("\n") == 1
    summary = json.loads(ending.stdout) if is_json else {"outcome": "not one line of JSON"}
    holds = summary["outcome"] in outcomes.split() and ending.code == code
    expect(holds, f"{claim}: {summary['outcome']}. {' '.join(summary.get('reasons', []))}", ending)
    return summary


@contextmanager
def _times_with_a_rank() -> Iterator[list[float]]:
    """The moments, a second apart, at which a Horovod rank was running in an executor."""
    times: list[float] = []
    finished = threading.Event()

    def watch() -> None:
        while not finished.wait(1):
            if ranks():
                times.append(time.time())

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield times
    finally:
        finished.set()


if __name__ == "__main__":
    main()
    raise SystemExit(bool(FAILED))

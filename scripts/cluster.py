"""A Spark standalone master and two workers on loopback, from the installed PySpark.

`python -m scripts.cluster` keeps it up until Ctrl-C. Executors run the environment that
`make ship` packed, in folders of their own: they see neither the checkout nor `.venv`'s packages.
"""

import os
import shlex
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pyspark

from scripts.servers import BIN, HOST, free_port, server

ARCHIVE = Path(__file__).parents[1] / "dist" / "environment.tar"
SPARK_HOME = Path(pyspark.__file__).parent
WORKERS = 2


@contextmanager
def standalone_cluster(folder: Path) -> Iterator[list[str]]:
    """Yields the start of a command that submits to it."""
    if not ARCHIVE.exists():
        sys.exit(f"{ARCHIVE} is missing. Run `make ship` first.")
    shipped = folder / "environment"
    shipped.mkdir(parents=True)
    subprocess.run(["tar", "-xf", ARCHIVE, "-C", shipped], check=True)
    environment = {
        key: os.environ[key] for key in ("PATH", "HOME", "JAVA_HOME") if key in os.environ
    }
    environment |= {
        "SPARK_HOME": str(SPARK_HOME),
        "SPARK_LOCAL_IP": HOST,
        "SPARK_MASTER_OPTS": "-Dspark.master.rest.enabled=false",
    }
    port = free_port()
    master = f"spark://{HOST}:{port}"

    def daemon(name: str, port: int) -> list[object]:
        address = ["--host", HOST, "--port", port, "--webui-port", free_port()]
        return [
            SPARK_HOME / "bin/spark-class",
            f"org.apache.spark.deploy.{name.lower()}.{name}",
            *address,
        ]

    with ExitStack() as running:
        running.enter_context(server(daemon("Master", port), folder / "master", port, environment))
        for number in range(WORKERS):
            home, port = folder / f"worker-{number}", free_port()
            command = [
                *daemon("Worker", port),
                "--cores",
                1,
                "--memory",
                "3g",
                "--work-dir",
                home,
                master,
            ]
            running.enter_context(server(command, home, port, environment))
        settings = {
            "spark.driver.host": HOST,
            "spark.driver.bindAddress": HOST,
            "spark.ui.enabled": "false",
            "spark.executor.memory": "2g",
            "spark.pyspark.driver.python": sys.executable,
            "spark.pyspark.python": shipped / "bin/python",
            # Spark's and Delta's defaults suit hundreds of cores.
            "spark.sql.shuffle.partitions": 2 * WORKERS,
            "spark.databricks.delta.snapshotPartitions": 1,
        }
        options = [part for key, value in settings.items() for part in ("--conf", f"{key}={value}")]
        yield [
            "env",
            f"SPARK_HOME={SPARK_HOME}",
            f"SPARK_LOCAL_IP={HOST}",
            str(BIN / "spark-submit"),
            "--master",
            master,
            *options,
        ]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, standalone_cluster(Path(scratch)) as submit:
        print(
            f"The cluster is up until Ctrl-C. Submit with:\n{shlex.join(submit)} jobs/run.py PATH"
        )
        with suppress(KeyboardInterrupt):
            signal.pause()

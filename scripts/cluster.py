"""A Spark standalone cluster on three test hosts, from the environment that `make` built.

The master and the driver are on `head`. Only that host has the credentials of S3, as a profile,
and only its home can be written.
"""

import os
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from patent_spark.platform.prerequisites import cache_folder
from scripts.hosts import Host
from scripts.servers import server

CHECKOUT = Path(__file__).parents[1]
# As the hosts see them.
ENVIRONMENT = Path("/tmp/environment")
PACKAGES = Path(sysconfig.get_path("purelib", "venv", {"base": str(ENVIRONMENT)}))
JARS = "/tmp/cache/jars"
MASTER_PORT, WORKER_PORT = 7077, 7078
MASTER = f"spark://head:{MASTER_PORT}"
SETTINGS = {
    "spark.ui.enabled": "false",
    "spark.executor.memory": "1500m",
    "spark.pyspark.python": ENVIRONMENT / "bin/python",
    # A record of the settings and of the jobs that the executors ran.
    "spark.eventLog.enabled": "true",
    "spark.eventLog.compress": "false",
    "spark.eventLog.dir": "/tmp/events",
    # Spark's and Delta's defaults suit hundreds of cores, and wait minutes for a silent host.
    "spark.sql.shuffle.partitions": 4,
    "spark.sql.sources.parallelPartitionDiscovery.parallelism": 2,
    "spark.databricks.delta.snapshotPartitions": 1,
    "spark.network.timeout": "60s",
    # Five short-lived JVMs share the cores, and would spend half their time compiling.
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
    "spark.executor.extraJavaOptions": "-XX:TieredStopAtLevel=1",
}
INSTALLED_JARS = {f"spark.{role}.extraClassPath": f"{JARS}/*" for role in ("driver", "executor")}


@dataclass
class Cluster:
    head: Host
    workers: list[Host]
    _running: ExitStack = field(default_factory=ExitStack)

    def submit(self, job: str, settings: Mapping[str, object] = INSTALLED_JARS) -> list[object]:
        """The start of a command. Without `INSTALLED_JARS`, the job sends each executor 700 MB."""
        options = [f"--conf={key}={value}" for key, value in {**SETTINGS, **settings}.items()]
        submit = ENVIRONMENT / "bin/spark-submit"
        return self.head.command(
            submit, f"--master={MASTER}", *options, PACKAGES / f"jobs/{job}.py"
        )

    def start(self, host: Host) -> None:
        """Switch a host on, for the first time or after `Host.stop`."""
        host.start()
        self._running.callback(host.stop)
        if host is self.head:
            port, daemon = MASTER_PORT, ["org.apache.spark.deploy.master.Master"]
        else:
            port, daemon = WORKER_PORT, ["org.apache.spark.deploy.worker.Worker", MASTER]
        sizes = [] if host is self.head else ["--cores", 1, "--memory", "2g", "-d", "/tmp/work"]
        address = ["--host", host.name, "--port", port]
        spark_class = PACKAGES / "pyspark/bin/spark-class"
        command = host.command(spark_class, daemon[0], *address, *sizes, *daemon[1:])
        self._running.enter_context(server(command, host.folder, (host.address, port), os.environ))


@contextmanager
def standalone_cluster(scratch: Path, client: Mapping[str, str]) -> Iterator[Cluster]:
    """`client` has the variables that reach S3 and MLflow. No host sees into `scratch`."""
    built = CHECKOUT / "build" / "environment"
    if not built.exists():
        sys.exit(f"{built} is missing. Run `make environment` first.")
    variables = {name: os.environ[name] for name in ("PATH", "JAVA_HOME") if name in os.environ}
    variables |= {
        "HOME": "/tmp/home",
        "SPARK_HOME": str(PACKAGES / "pyspark"),
        "SPARK_DAEMON_JAVA_OPTS": "-XX:TieredStopAtLevel=1 -Dspark.worker.timeout=30",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    mounted = {"environment": built, "cache/jars": cache_folder() / "jars"}
    hidden = [CHECKOUT, scratch]

    profile = scratch / "head/home/.aws/config"
    profile.parent.mkdir(parents=True)
    (scratch / "head/events").mkdir()
    profile.write_text(
        "[profile trial]\nregion={AWS_REGION}\nendpoint_url={AWS_ENDPOINT_URL}\n"
        "aws_access_key_id={AWS_ACCESS_KEY_ID}\n"
        "aws_secret_access_key={AWS_SECRET_ACCESS_KEY}\n".format_map(client)
    )
    own = {name: value for name, value in client.items() if name.startswith("MLFLOW_")}
    own |= {"AWS_PROFILE": "trial", "PATENT_SPARK_CACHE": "/tmp/cache"}
    head = Host("head", scratch / "head", mounted, hidden, variables | own)
    (unwritable := scratch / "empty").mkdir()
    workers = [
        Host(name, scratch / name, mounted | {"home": unwritable}, hidden, variables)
        for name in ("worker-1", "worker-2")
    ]
    cluster = Cluster(head, workers)
    with cluster._running:
        for host in (head, *workers):
            cluster.start(host)
        yield cluster

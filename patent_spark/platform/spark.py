"""The one Spark session, whether this process starts the JVM or `spark-submit` did."""

import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
from pyspark import SparkConf, SparkContext
from pyspark.errors import PySparkRuntimeError
from pyspark.sql import SparkSession

from patent_spark.errors import UserError
from patent_spark.platform.console import step
from patent_spark.platform.interrupts import handler_kept
from patent_spark.platform.jars import delta_jars, s3_jars
from patent_spark.platform.prerequisites import missing
from patent_spark.platform.s3 import executor_environment, hadoop_settings
from patent_spark.platform.tables import LOG_RETENTION

DEFAULTS = {
    "spark.app.name": "patent-spark",
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
    "spark.sql.session.timeZone": "UTC",
    "spark.databricks.delta.properties.defaults.logRetentionDuration": LOG_RETENTION,
    # Delta refuses a version of over a week ago, but `rollback` and a model's tags may name one.
    "spark.databricks.delta.vacuum.enforceTimeTravelWithinDeletedFileRetentionDuration": "false",
    # Shuffle files would otherwise stay on disk until the driver happens to collect its garbage.
    "spark.sql.classic.shuffleDependency.fileCleanup.enabled": "true",
    "spark.sql.execution.arrow.pyspark.enabled": "true",
    # It would tell the JVM the line of Python behind every expression, at six calls each.
    "spark.python.sql.dataFrameDebugging.enabled": "false",
    # Each Python worker has one core; libraries would otherwise start a thread for every core.
    "spark.executorEnv.OPENBLAS_NUM_THREADS": "1",
    "spark.executorEnv.TOKENIZERS_PARALLELISM": "false",
    # Tasks free and take again the same few large buffers, which the kernel would clear each time.
    "spark.executorEnv.MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "spark.executorEnv.MALLOC_TRIM_THRESHOLD_": str(256 << 20),
}
S3_CONNECTOR = "org/apache/hadoop/fs/s3a/S3AFileSystem.class"
DELTA_EXTENSION = "io.delta.sql.DeltaSparkSessionExtension"


def spark_session(log_file: Path, s3_tables: bool = False, s3_files: bool = False) -> SparkSession:
    """The running session, or a new one that logs to `log_file`. The caller's settings win.

    Tables on S3 need Hadoop's connector. Files there are read by Python, with credentials alone.
    """
    with suppress(PySparkRuntimeError):  # if there is none yet
        return SparkSession.active()
    if absent := missing("java"):
        raise UserError(absent)
    with step("Starting Spark"):
        jvm = _java_gateway(log_file)
        loader = jvm.Thread.currentThread().getContextClassLoader()
        # A managed cluster has a connector of its own, with which a second would clash.
        lacks_s3 = s3_tables and not loader.getResource(S3_CONNECTOR)
        jars = [jar.as_uri() for jar in delta_jars() + (s3_jars() if lacks_s3 else [])]
        conf = SparkConf().setIfMissing("spark.master", "local[*]")
        local = str(conf.get("spark.master")).startswith("local")
        defaults = DEFAULTS | (_local_defaults() if local else {})
        if s3_tables:
            defaults |= _hadoop_defaults(jvm, hadoop_settings())
        if (s3_tables or s3_files) and not local:
            defaults |= _executor_defaults(conf, executor_environment())
        for key, value in defaults.items():
            conf.setIfMissing(key, value)
        _append(conf, "spark.sql.extensions", [DELTA_EXTENSION])
        # Under spark-submit the JVM is older than this process, so --jars comes too late.
        for jar in jars:
            loader.addURL(jvm.java.net.URL(jar))
        if local:
            jvm.org.apache.spark.util.Utils.setCustomHostname("127.0.0.1")
            os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        else:
            _append(conf, "spark.jars", jars)
        with handler_kept():  # PySpark's own calls into the JVM in the middle of another call
            return SparkSession.builder.config(conf=conf).getOrCreate()


def usable_cores() -> int:
    """The cores that this process may run on."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def is_local(spark: SparkSession) -> bool:
    """Whether the driver is the only executor."""
    return str(spark.sparkContext.master).startswith("local")


def loopback_interface(spark: SparkSession) -> str | None:
    """`lo` or `lo0` if the driver listens there, so that all executors are on this machine."""
    if spark.sparkContext.getConf().get("spark.driver.host") not in ("127.0.0.1", "localhost"):
        return None
    interfaces = psutil.net_if_addrs().items()
    return next(str(name) for name, own in interfaces if any(a.address == "127.0.0.1" for a in own))


def _local_defaults() -> dict[str, str]:
    """Spark's and Delta's own defaults suit a cluster, and triple the time of a small job."""
    cores = str(usable_cores())
    return {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.sql.shuffle.partitions": cores,
        "spark.sql.adaptive.coalescePartitions.initialPartitionNum": str(16 * int(cores)),
        "spark.sql.sources.parallelPartitionDiscovery.parallelism": cores,
        "spark.databricks.delta.snapshotPartitions": "1",
        # With a class loader for each session that Spark clones, it compiles the same code anew.
        "spark.sql.artifact.isolation.enabled": "false",
        "spark.sql.codegen.cache.maxEntries": "3000",
    }


def _hadoop_defaults(jvm: Any, settings: dict[str, str]) -> dict[str, str]:
    """Spark's settings would override the cluster's own `core-site.xml`, so those are left out."""
    hadoop = jvm.org.apache.hadoop.conf.Configuration()
    return {
        f"spark.hadoop.{key}": value
        for key, value in settings.items()
        if "core-site.xml" not in list(hadoop.getPropertySources(key) or ())
    }


def _executor_defaults(conf: SparkConf, variables: dict[str, str]) -> dict[str, str]:
    """Spark hides the values of keys and tokens, by their names, wherever it logs its settings."""
    if conf.contains("spark.executorEnv.AWS_ACCESS_KEY_ID"):  # our token would not fit that key
        variables.pop("AWS_SESSION_TOKEN", None)
    return {f"spark.executorEnv.{name}": value for name, value in variables.items()}


def _java_gateway(log_file: Path) -> Any:
    """The JVM, started if need be, with its log sent to a file instead of the terminal."""
    log_file.parent.mkdir(parents=True, exist_ok=True)
    heap_gib = max(1, min(psutil.virtual_memory().total // 3 >> 30, 3 * usable_cores()))
    launch = SparkConf(loadDefaults=False)
    launch.set("spark.driver.memory", os.environ.get("SPARK_DRIVER_MEMORY", f"{heap_gib}g"))
    launch.set("spark.ui.showConsoleProgress", "false")
    launch.set("spark.driver.defaultJavaOptions", "-XX:+UseParallelGC -XX:-UsePerfData")
    terminal = os.dup(2)
    try:
        # The JVM and its Python workers inherit this descriptor, and keep it.
        with log_file.open("a") as log:
            os.dup2(log.fileno(), 2)
        SparkContext._ensure_initialized(conf=launch)
    finally:
        os.dup2(terminal, 2)
        os.close(terminal)
    jvm: Any = SparkContext._jvm
    # Spark sets up its logging at its first message, which would undo the change below.
    jvm.org.apache.spark.SparkConf(False).initializeLogIfNecessary(False, True)
    context = jvm.org.apache.logging.log4j.LogManager.getRootLogger().getContext()
    if "log4j2-defaults" in context.getConfiguration().getConfigurationSource().toString():
        jvm.System.setProperty("patent.spark.log", str(log_file))
        layout = Path(__file__).with_name("log4j2.properties").as_uri()
        context.setConfigLocation(jvm.java.net.URI(layout))
    return jvm


def _append(conf: SparkConf, key: str, items: list[str]) -> None:
    present = (conf.get(key) or "").split(",")
    conf.set(key, ",".join(dict.fromkeys(filter(None, [*present, *items]))))

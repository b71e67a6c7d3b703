"""Checks that Spark and its executors see the workspace that the driver sees."""

import socket
import uuid
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from patent_spark.errors import UserError, one_line
from patent_spark.platform.storage import is_remote, spark_uri

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

REMEDY = (
    "Give a place that every host can reach, such as s3a://BUCKET/PREFIX or a folder that is "
    "mounted at the same path on all of them, and check the executors' credentials."
)


class NotVisibleError(UserError):
    """Spark or an executor cannot use a path that the driver can."""


def check_workspace(spark: SparkSession, root: Path) -> None:
    """Looks for a new empty file, since an executor may have another folder at the same path."""
    from patent_spark.platform.spark import is_local

    if is_local(spark) and not is_remote(root):
        return
    marker = root / f".visible-{uuid.uuid4().hex}"
    marker.write_bytes(b"")
    try:
        _check_hadoop(spark, marker)
        if not is_local(spark):
            context = spark.sparkContext
            tasks = context.parallelize(range(context.defaultParallelism))
            if error := next(filter(None, tasks.map(partial(_look, marker)).collect()), None):
                raise error
    finally:
        marker.unlink()


def not_visible(what: str, path: Path, size: int) -> NotVisibleError | None:
    """In a task: the error, unless `path` is a file of the size that the driver found."""
    try:
        if path.stat().st_size == size:
            return None
        cause = "it finds a file of another size there"
    except FileNotFoundError:
        cause = "it finds nothing, or something else, at that path"
    except Exception as error:  # each store's client has errors of its own
        cause = one_line(error)
    return NotVisibleError(
        f"The executor on {socket.gethostname()} cannot see {what}: {cause}. {REMEDY}"
    )


def _look(marker: Path, _: int) -> NotVisibleError | None:
    return not_visible(f"the workspace {spark_uri(marker.parent)}", marker, 0)


def _check_hadoop(spark: SparkSession, marker: Path) -> None:
    from py4j.protocol import Py4JJavaError

    context: Any = spark.sparkContext
    path = context._jvm.org.apache.hadoop.fs.Path(spark_uri(marker))
    try:
        path.getFileSystem(context._jsc.hadoopConfiguration()).getFileStatus(path)
    except Py4JJavaError as error:
        raise NotVisibleError(
            f"Spark cannot open the workspace {spark_uri(marker.parent)} ({one_line(error)}). Give "
            "it Hadoop's connector for that store with --jars, and the connector's credentials."
        ) from None

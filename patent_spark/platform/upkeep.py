"""Compacts and vacuums Delta tables."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from delta.tables import DeltaTable
from pyspark.sql import SparkSession

from patent_spark.platform.storage import spark_uri
from patent_spark.platform.tables import Table, session_settings

# Small enough that updating one row of a daily file does not rewrite much.
TARGET_FILE_BYTES = 32 << 20
COMPACTING = {
    "spark.databricks.delta.optimize.minFileSize": str(TARGET_FILE_BYTES),
    "spark.databricks.delta.optimize.maxFileSize": str(TARGET_FILE_BYTES),
}
VACUUMING = {
    # Delta insists on a week, to protect other writers. The workspace's lock keeps those out.
    "spark.databricks.delta.retentionDurationCheck.enabled": "false",
    "spark.databricks.delta.vacuum.retentionWindowIgnore.enabled": "false",  # or RETAIN is ignored
    "spark.sql.variable.substitute": "false",  # a folder may have ${...} in its name
}
INVENTORY = "path string, length long, isDir boolean, modificationTime long"


def compact(spark: SparkSession, table: Table) -> int:
    """Merge small files, and return how many were merged. No row changes."""
    with session_settings(spark, COMPACTING):
        done = DeltaTable.forPath(spark, spark_uri(table.path)).optimize().executeCompaction()
        return int(done.collect()[0]["metrics"]["numFilesRemoved"])


def vacuum(spark: SparkSession, table: Table, keep_hours: int, kept: Collection[int]) -> int:
    """Delete files that have been out of use for `keep_hours`, those of killed writes included.

    Delta's VACUUM cannot keep chosen versions, so it is given an inventory of the files that
    neither the newest version nor a `kept` one lists. Returns how many it deleted.
    """
    needed = {file["path"] for version in {None, *kept} for file in table.files(version)}
    data_files = (
        path for path in table.path.rglob("*.parquet") if path.parent.name != "_delta_log"
    )
    unneeded = [path for path in data_files if path not in needed]
    if not unneeded:
        return 0
    entries = [_inventory_entry(spark, path) for path in unneeded]
    spark.createDataFrame(entries, INVENTORY).createOrReplaceTempView("inventory")
    quoted = spark_uri(table.path).replace("`", "``")
    with session_settings(spark, VACUUMING):
        spark.sql(
            f"VACUUM delta.`{quoted}` USING INVENTORY (SELECT * FROM inventory) "
            f"RETAIN {keep_hours} HOURS"
        )
    return sum(not path.exists() for path in unneeded)


def _inventory_entry(spark: SparkSession, path: Path) -> tuple[str, int, bool, int]:
    """Delta matches the entries by Hadoop's own spelling of a path."""
    jvm: Any = spark._jvm
    name = jvm.org.apache.hadoop.fs.Path(spark_uri(path))
    status = name.getFileSystem(spark._jsc.hadoopConfiguration()).getFileStatus(name)
    return status.getPath().toString(), status.getLen(), False, status.getModificationTime()

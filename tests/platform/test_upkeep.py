import os
import time

import pytest

from patent_spark.platform.provenance import Provenance
from patent_spark.platform.tables import Table
from patent_spark.platform.upkeep import vacuum


def backdate(hours, *files):
    then = time.time() - 3600 * hours
    for file in files:
        os.utime(file, (then, then))


@pytest.fixture
def table(spark, tmp_path):
    """Three versions of one file each, in a folder whose name a URI would encode."""
    table = Table(tmp_path / "a b é" / "table")
    for version in range(3):
        table.overwrite(spark.range(version + 1, numPartitions=1), Provenance())
    return table


def test_vacuum_deletes_all_but_the_newest_and_the_kept_versions(spark, table):
    files = [table.files(version)[0]["path"] for version in range(3)]
    assert vacuum(spark, table, keep_hours=0, kept={0}) == 1
    assert [file.exists() for file in files] == [True, False, True]


def test_vacuum_deletes_what_a_killed_write_left_once_it_is_old_enough(spark, table):
    old, new = (table.path / f"part-{name}.parquet" for name in ("old", "new"))
    for file, hours in ((old, 3), (new, 1)):
        file.write_bytes(b"PAR1")
        backdate(hours, file)
    assert vacuum(spark, table, keep_hours=2, kept=()) == 1
    assert (old.exists(), new.exists()) == (False, True)


def test_spark_reads_a_version_of_a_month_ago(spark, table):
    for version, commit in enumerate(sorted(table.path.glob("_delta_log/*.json"))):
        backdate(24 * (30 - version), commit)
    spark._jvm.org.apache.spark.sql.delta.DeltaLog.clearCache()
    assert table.read(spark, 0).count() == 1

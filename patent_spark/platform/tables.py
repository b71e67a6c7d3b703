"""Delta tables: written by Spark alone, and read by Spark or without a JVM.

A stage stamps its commit with the result's provenance. The stamp and the rows land together,
so a stage can tell that it has nothing to do, and the next that its input is not stale.
"""

import itertools
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from pydantic import BaseModel

from patent_spark.errors import UserError
from patent_spark.platform.s3 import deltalake_options
from patent_spark.platform.storage import is_s3, spark_uri

if TYPE_CHECKING:
    import pyarrow as pa
    from deltalake import DeltaTable
    from pyspark.sql import DataFrame, SparkSession

# Commits that move or delete files but leave every row as it was.
UPKEEP = ("OPTIMIZE", "REORG", "VACUUM START", "VACUUM END", "SET TBLPROPERTIES")
# Delta forgets versions after 30 days, but a registered model names those it was trained on.
LOG_RETENTION = "interval 36500 days"
# A result with no rows must still get its stamp, or every rerun would compute it again.
KEEP_EMPTY_COMMITS = {"spark.databricks.delta.skipRecordingEmptyCommits": "false"}
BATCHES_AT_ONCE = 6
RECENT_COMMITS = 5  # read first: the whole log is seldom needed


@dataclass(frozen=True)
class Commit:
    """A commit that changed a table's rows."""

    table_id: str
    changed_in: int
    stamp: dict[str, Any]  # as stored: `Provenance.of` reads it
    version: int  # the one to read: the same rows, but after any compaction

    @property
    def identity(self) -> str:
        """Tells this content from any other, even after the table is deleted and made again."""
        return f"{self.table_id}@{self.changed_in}"


@dataclass(frozen=True)
class Table:
    """One Delta table by path."""

    path: Path

    def exists(self) -> bool:
        """Whether the table has a commit."""
        return any(self.path.glob("_delta_log/*.json"))

    def last_commit(self) -> Commit | None:
        """The current content's version and stamp, or None if there is no table."""
        return next(self.commits(), None)

    def current(self) -> Commit:
        """As `last_commit`, for a table that an earlier step has written."""
        commit = self.last_commit()
        if commit is None:
            raise UserError(f"{self.path} is missing. Run `patent-spark run PATH` to write it.")
        return commit

    def commits(self) -> Iterator[Commit]:
        """Every content that the log remembers, the newest first."""
        if not self.exists():
            return
        table = self.open()
        newest = table.version()
        for limit, skip in ((RECENT_COMMITS, 0), (None, RECENT_COMMITS)):
            for entry in itertools.islice(table.history(limit), skip, None):
                if entry["operation"] in UPKEEP:
                    continue
                text = entry.get("userMetadata") or ""
                ours = text.startswith('{"patent_spark"')
                stamp = json.loads(text)["patent_spark"] if ours else {}
                yield Commit(str(table.metadata().id), entry["version"], stamp, newest)
                newest = entry["version"] - 1

    def open(self, version: int | None = None) -> DeltaTable:
        """The table through `deltalake`, which needs no JVM."""
        from deltalake import DeltaTable

        return DeltaTable(spark_uri(self.path), version, self.storage_options)

    @property
    def storage_options(self) -> dict[str, str] | None:
        """What `deltalake` needs beyond the environment."""
        return deltalake_options() if is_s3(self.path) else None

    def row_count(self) -> int:
        """The number of rows, less any that a deletion vector hides."""
        return int(self._execute("SELECT count(*) FROM t", None).read_all()[0][0].as_py())

    def files(self, version: int | None = None) -> list[dict[str, Any]]:
        """The log's entry for each data file of `version`: the folder holds dead ones too.

        Read the files themselves only if `overwrite` wrote them. After a DELETE or a MERGE, a
        deletion vector may hide some of their rows.
        """
        import pyarrow as pa

        files = pa.table(self.open(version).get_add_actions(flatten=True)).to_pylist()
        return [file | {"path": self.path / unquote(file["path"])} for file in files]

    def file_sizes(self) -> dict[str, int]:
        """The bytes that each current data file was written with, by its path within the table."""
        files = self.open().get_add_actions()
        paths, sizes = (files.column(name).to_pylist() for name in ("path", "size_bytes"))
        return dict(zip(map(unquote, paths), sizes, strict=True))

    def query(self, sql: str, version: int | None = None, **others: Table) -> pa.Table:
        """Run `sql`, in which this table is `t`, with no JVM. For results that fit in memory."""
        import pyarrow as pa

        from patent_spark.platform.arrays import without_views

        return without_views(pa.table(self._execute(sql, version, **others).read_all()))

    def stream(self, sql: str, version: int | None = None) -> Iterator[pa.Table]:
        """As `query`, a batch at a time and in no set order. Even with no rows there is one."""
        import pyarrow as pa

        from patent_spark.platform.arrays import without_views

        batches = pa.RecordBatchReader.from_stream(self._execute(sql, version))
        some = list(itertools.islice(batches, BATCHES_AT_ONCE))
        while True:
            yield without_views(pa.Table.from_batches(some, batches.schema)).combine_chunks()
            if not (some := list(itertools.islice(batches, BATCHES_AT_ONCE))):
                return

    def _execute(self, sql: str, version: int | None, **others: Table) -> Any:
        from deltalake import QueryBuilder

        tables = QueryBuilder().register("t", self.open(version))
        for name, table in others.items():
            tables = tables.register(name, table.open())
        return tables.execute(sql)

    def read(self, spark: SparkSession, version: int | None = None) -> DataFrame:
        """The table at `version`, or at the newest one. Later commits never change the rows."""
        version = self.open().version() if version is None else version
        return spark.read.format("delta").option("versionAsOf", version).load(spark_uri(self.path))

    def overwrite(
        self, rows: DataFrame, provenance: BaseModel, partition_by: Sequence[str] = ()
    ) -> None:
        """Replace every row in one commit."""
        spark = rows.sparkSession
        with stamped(spark, provenance), session_settings(spark, KEEP_EMPTY_COMMITS):
            writer = rows.write.format("delta").mode("overwrite").partitionBy(*partition_by)
            writer.option("overwriteSchema", "true").save(spark_uri(self.path))

    def append(self, rows: DataFrame) -> None:
        """Add rows to a cache in one commit."""
        rows.write.format("delta").mode("append").save(spark_uri(self.path))


@contextmanager
def stamped(spark: SparkSession, provenance: BaseModel) -> Iterator[None]:
    """Every Delta commit made inside the block carries `provenance`."""
    text = json.dumps({"patent_spark": provenance.model_dump(mode="json")})
    with session_settings(spark, {"spark.databricks.delta.commitInfo.userMetadata": text}):
        yield


@contextmanager
def session_settings(spark: SparkSession, settings: Mapping[str, str]) -> Iterator[None]:
    """Change Spark settings for the block alone."""
    before = {key: spark.conf.get(key, None) for key in settings}
    for key, value in settings.items():
        spark.conf.set(key, value)
    try:
        yield
    finally:
        for key, previous in before.items():
            if previous is None:
                spark.conf.unset(key)
            else:
                spark.conf.set(key, previous)

"""Brings a large result from the executors to the driver a batch at a time, through Parquet."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from patent_spark.platform.arrays import open_parquet
from patent_spark.platform.storage import remove_folder, spark_uri
from patent_spark.platform.workspace import Workspace

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

BATCH_ROWS = 65_536


@dataclass(frozen=True)
class Scratch:
    """A folder of the workspace, so that the driver and every executor can reach it."""

    folder: Path

    def write(self, rows: DataFrame) -> Path:
        """A new folder with the rows, for `read_batches`."""
        folder = self.folder / uuid.uuid4().hex
        rows.write.parquet(spark_uri(folder))
        return folder

    def keep(self, rows: DataFrame) -> DataFrame:
        """The same rows, computed once. Unlike cached rows, they outlive a lost executor."""
        return rows.sparkSession.read.schema(rows.schema).parquet(spark_uri(self.write(rows)))

    def stream(self, rows: DataFrame) -> Iterator[pa.Table]:
        """The rows in their order. `toLocalIterator` would make a Python object of each."""
        folder = self.write(rows)
        yield from read_batches(folder)
        remove_folder(folder)


@contextmanager
def scratch_space(workspace: Workspace) -> Iterator[Scratch]:
    """Emptied afterwards, of what a killed command left as well. One block may use it at a time."""
    scratch = Scratch(workspace.root / "scratch")
    try:
        yield scratch
    finally:
        remove_folder(scratch.folder)


def read_batches(folder: Path) -> Iterator[pa.Table]:
    """What `Scratch.write` wrote, in order. Even with no rows there is one batch."""
    for path in sorted(folder.glob("part-*.parquet"), key=str):
        with open_parquet(path) as file:
            if not file.metadata.num_rows:
                yield file.schema_arrow.empty_table()
            yield from map(pa.table, file.iter_batches(BATCH_ROWS, use_threads=False))

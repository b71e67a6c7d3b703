"""A Delta table of what is slow to compute from a text, keyed by the text's hash."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from patent_spark.platform.console import progress
from patent_spark.platform.tables import Table


def text_hash(column: str) -> Column:
    """The key of a text in a cache."""
    return F.xxhash64(column).alias("text_hash")


@dataclass(frozen=True)
class TextCache:
    """`compute` gives the `columns` for some texts, and runs on the executors."""

    table: Table
    compute: Callable[[pa.Array], dict[str, pa.Array]]
    columns: str
    texts_at_once: int

    def fill(self, rows: DataFrame, column: str, round_seconds: float) -> None:
        """Add those texts in `column` that the cache lacks, with a commit after each round."""
        texts = rows.where(F.col(column).isNotNull()).select(
            text_hash(column), F.col(column).alias("text")
        )
        while left := self._fill_for(round_seconds, texts):
            progress(f"    {left:,} texts to go")

    def _fill_for(self, seconds: float, texts: DataFrame) -> int:
        """Compute until the time is up, and return how many texts were put off."""
        spark, compute, size = texts.sparkSession, self.compute, self.texts_at_once
        if self.table.exists():
            texts = texts.join(self.table.read(spark), "text_hash", "left_anti")
        put_off, deadline = spark.sparkContext.accumulator(0), time.time() + seconds

        def compute_batches(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            starts = ((batch, start) for batch in batches for start in range(0, len(batch), size))
            for index, (batch, start) in enumerate(starts):
                part = batch.slice(start, size)
                if index and time.time() > deadline:  # every task does some, so every round gains
                    put_off.add(len(part))
                    continue
                yield pa.record_batch({"text_hash": part["text_hash"]} | compute(part["text"]))

        # An explicit count: Spark would merge small partitions, though each may be hours of work.
        tasks = 4 * spark.sparkContext.defaultParallelism
        new = texts.repartition(tasks, "text_hash").dropDuplicates(["text_hash"])
        self.table.append(new.mapInArrow(compute_batches, f"text_hash long, {self.columns}"))
        return put_off.value

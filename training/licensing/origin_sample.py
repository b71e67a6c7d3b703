"""A bounded sample of patents of every year, each with its history as on its first day.

The executors write it once, so that no training worker has to open the history.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from patent_spark.licensing.features.featuriser import INPUT_COLUMNS, InputShape
from patent_spark.licensing.history.features import Subjects, days_and_ages, history_features
from patent_spark.licensing.history.layout import FEATURES
from patent_spark.licensing.history.stage import worker_history
from patent_spark.licensing.models.inputs import Inputs
from patent_spark.platform.arrays import open_parquet, pack_vectors, unpack_vectors
from patent_spark.platform.storage import spark_uri

SAMPLE_PATENTS = 150_000
COLUMNS = {"patent_id": "string", "day": "long", "history": "binary", **INPUT_COLUMNS}


@dataclass(frozen=True)
class OriginSample:
    """The Parquet file of the sample, and the day on which the training labels are censored."""

    file: Path
    training_end: int

    def inputs(self, shape: InputShape) -> Inputs:
        """The patents, in order of their first day."""
        with open_parquet(self.file) as file:
            rows = file.read(use_threads=False)
        history = unpack_vectors(rows["history"], len(FEATURES))
        return replace(Inputs.from_arrow(rows, shape, history), day=rows["day"].to_numpy())


def sample_at_origin(
    features: DataFrame, patents: int, history: Path, origin: str, data_end: date
) -> DataFrame:
    """About `SAMPLE_PATENTS` of the table's `patents`, less those that start after the records."""

    def with_history(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            records = worker_history(history)
            day, age = days_and_ages(records, batch, origin, None)
            values = history_features(records, Subjects.of(records, batch), day, age)
            added = {"day": pa.array(day, pa.int64()), "history": pack_vectors(values)}
            yield pa.record_batch({n: added[n] if n in added else batch[n] for n in COLUMNS})

    sampled = F.col("shuffle_key") < 2**32 * SAMPLE_PATENTS // patents
    started = F.col(f"{origin}_date") <= data_end
    rows = features.where(sampled & started)
    described = rows.select("patent_id", "filing_date", "grant_date", *INPUT_COLUMNS)
    return described.mapInArrow(with_history, ", ".join(map(" ".join, COLUMNS.items())))


def write_in_order(sample: DataFrame, folder: Path) -> Path:
    """Write the sample as one sorted file in `folder`, and return that file."""
    ordered = sample.repartition(1).sortWithinPartitions("day", "patent_id")
    ordered.write.mode("overwrite").parquet(spark_uri(folder))
    (file,) = folder.glob("*.parquet")
    return file

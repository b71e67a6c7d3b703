"""What the history keeps of each utility patent's face: owner, static features and citations."""

from collections.abc import Iterator
from datetime import date

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from patent_spark.licensing.history.features import FACE_COLUMNS, face_parties, static_features
from patent_spark.platform.arrays import day_numbers

STATIC_FEATURES = (
    "inventors",
    "independent_claims",
    "states_funding",
    "pendency_days",
)  # of `static_features`


def faces(patents: DataFrame) -> DataFrame:
    """A row of numbers a patent, by the functions that also describe a patent that is not held."""

    def describe(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            first_owner, subclass = face_parties(batch)
            yield pa.record_batch(
                {
                    "key": batch["key"],
                    "granted": day_numbers(batch["grant_date"]),
                    "first_owner": first_owner,
                    "subclass": subclass,
                    **dict(zip(STATIC_FEATURES, static_features(batch).T.copy(), strict=True)),
                }
            )

    static = ", ".join(f"{name} float" for name in STATIC_FEATURES)
    schema = f"key long, granted int, first_owner long, subclass long, {static}"
    # Lists are slow to hand to Python, and only the first assignee and code count.
    firsts = {name: F.slice(name, 1, 1) for name in ("assignees", "cpc")}
    described = patents.select("key", *FACE_COLUMNS).drop("cited").withColumns(firsts)
    return described.mapInArrow(describe, schema)


def backward_citations(patents: DataFrame) -> DataFrame:
    """A row for each patent that cites any: its `key`, and the keys of the `others`, ascending."""
    return patents.dropna(subset="cited").select("key", F.col("cited").alias("others"))


def forward_citations(patents: DataFrame, until: date) -> DataFrame:
    """A row a citation: the `key` of the cited patent, and the `other` one that cites it."""
    granted = patents.where(F.col("grant_date") <= until)
    return granted.select(F.explode("cited").alias("key"), F.col("key").alias("other"))

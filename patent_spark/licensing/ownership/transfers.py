"""Gives each patent's transfers and licences to `chain_of_title`, in Spark's tasks."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import to_arrow_schema
from pyspark.sql.types import StructType

from patent_spark.licensing.ownership.title import RENAMINGS, Conveyance, chain_of_title
from patent_spark.records.relations import Party, parties_named

ORDER = ("recorded_on", "executed_on", "record_id")  # in which a patent's records become known


def with_title(
    joined: DataFrame, conveyances: DataFrame, patents: DataFrame, own_groups: Mapping[int, int]
) -> DataFrame:
    """`joined` with each row's true `kind`, and the `owners` where the row changed them."""
    kind = F.col("kind")
    # Most records are the inventors' assignments to the firm on the face, which change nothing.
    is_shown_by_face = F.col("has_face") & (F.col("executed_on") <= F.col("grant_date"))
    matters = kind.isin("sale", "commercial_license", *RENAMINGS) | (
        (kind == "employer_assignment") & ~is_shown_by_face
    )
    wanted, others = (joined.where(test).drop("has_face") for test in (matters, ~matters))
    named = conveyances.select("record_id", "assignors", "assignees").join(
        wanted.select("record_id").hint("shuffle_hash"), "record_id", "left_semi"
    )
    rows = wanted.join(named.dropDuplicates(["record_id"]), "record_id", "inner")
    fields = [*ORDER, *(name for name in rows.columns if name not in ORDER)]
    chains = rows.groupBy("patent_id").agg(F.collect_list(F.struct(*fields)).alias("records"))
    faces = patents.select("patent_id", "assignees", "inventors")
    chains = chains.hint("shuffle_hash").join(faces, "patent_id", "inner")
    result = others.withColumn("owners", F.lit(None).cast("array<string>"))
    schema = StructType.fromDDL(result.schema.simpleString())
    follow = partial(_follow, own_groups, to_arrow_schema(schema))  # type: ignore[arg-type]
    return result.unionByName(chains.mapInArrow(follow, schema))  # type: ignore[arg-type]


def _follow(
    own_groups: Mapping[int, int], schema: pa.Schema, batches: Iterator[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        records = batch["records"].flatten()
        lists = (
            batch["assignees"],
            batch["inventors"],
            *map(records.field, ("assignors", "assignees")),
        )
        names = pa.concat_arrays([each.flatten() for each in lists]).drop_null().unique()
        parties = parties_named(names.to_pylist(), own_groups)
        rows = [row for patent in batch.to_pylist() for row in _followed(patent, parties)]
        yield pa.RecordBatch.from_pylist(rows, schema)


def _followed(patent: dict[str, Any], parties: Mapping[str, Party]) -> Iterator[dict[str, Any]]:
    def named(names: list[str] | None) -> list[Party]:
        return [parties[name] for name in names or () if name]

    rows = sorted(patent["records"], key=lambda row: [row[name] for name in ORDER])
    records = [
        Conveyance(
            row["kind"], row["executed_on"], named(row["assignors"]), named(row["assignees"])
        )
        for row in rows
    ]
    before = named(patent["assignees"])
    chain = chain_of_title(before, named(patent["inventors"]), rows[0]["grant_date"], records)
    for row, (kind, owners) in zip(rows, chain, strict=True):
        yield row | {"kind": kind, "owners": [o.name for o in owners] if owners != before else None}
        before = owners

"""The table `parties`: which spellings are one party, of what type, and in which group."""

from collections.abc import Iterator

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from patent_spark.licensing.ownership.identity import resolved
from patent_spark.licensing.ownership.title import RENAMINGS
from patent_spark.platform.scratch import Scratch
from patent_spark.records.columns import party_key
from patent_spark.records.parties import NO_PARTY
from patent_spark.records.relations import parties_named


def all_parties(
    patents: DataFrame, conveyances: DataFrame, events: DataFrame, own: DataFrame, scratch: Scratch
) -> DataFrame:
    """A row for each spelling on a patent's face, or of a party that received something.

    Spark counts the names and the links between them. The driver resolves those, at a few values
    a party.
    """
    spellings = scratch.keep(_spellings(patents, conveyances))
    commonest = F.struct(-F.col("grants"), -F.col("mentions"), "name")
    by_key = spellings.groupBy("key").agg(
        *(F.min_by(name, commonest).alias(name) for name in ("name", "type", "brand")),
        *(F.sum(name).alias(name) for name in ("grants", "mentions", "pledges", "inventions")),
        F.min("first_grant").alias("first_grant"),
        F.max("last_seen").alias("last_seen"),
        F.max("is_receiver").alias("is_receiver"),
    )
    links = _faces_and_first_records(patents, conveyances).unionByName(_moves(conveyances, events))
    keyed = links.select(
        party_key(F.col("former")).alias("key"),
        party_key(F.col("name")).alias("to"),
        "kind",
        "day",
        "patents",
    )
    different = keyed.where(F.col("key") != F.col("to")).groupBy("key", "to", "kind")
    counted = different.agg(F.min("day").alias("day"), F.sum("patents").alias("patents"))
    frames = (rows.toArrow().to_pandas() for rows in (by_key, counted, own))
    identities = patents.sparkSession.createDataFrame(resolved(*frames))
    return spellings.select("name", "key").join(identities, "key", "inner")


def _spellings(patents: DataFrame, conveyances: DataFrame) -> DataFrame:
    """Each `name` with its `key`, what the name alone tells, and how it has been used."""
    name, kind = F.col("name"), F.col("kind")
    on_faces = patents.select(
        F.explode("assignees").alias("name"), "inventors", "grant_date"
    ).select(
        name,
        F.when(F.array_contains("inventors", name), "invention").otherwise("grant").alias("kind"),
        F.col("grant_date").alias("day"),
    )
    in_records = conveyances.select(
        F.explode("assignees").alias("name"), "kind", F.col("executed_on").alias("day")
    )
    is_grant = kind.isin("grant", "invention")
    counted = (
        on_faces.unionByName(in_records)
        .dropna(subset="name")
        .groupBy("name")
        .agg(
            F.count_if(is_grant).alias("grants"),
            F.count("*").alias("mentions"),
            F.count_if(kind == "security_interest").alias("pledges"),
            F.count_if(kind == "invention").alias("inventions"),
            F.min(F.when(is_grant, F.col("day"))).alias("first_grant"),
            F.max("day").alias("last_seen"),
        )
    )
    added = "key long, type string, brand string, is_receiver boolean"
    schema = f"{', '.join(map(' '.join, counted.dtypes))}, {added}"
    return counted.mapInArrow(_described, schema).where(F.col("key") != NO_PARTY)


def _described(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        parties = parties_named(batch["name"].to_pylist(), {}).values()
        kinds = {
            "key": pa.int64(),
            "type": pa.string(),
            "brand": pa.string(),
            "is_receiver": pa.bool_(),
        }
        for name, kind in kinds.items():
            batch = batch.append_column(name, pa.array([getattr(p, name) for p in parties], kind))
        yield batch


def _faces_and_first_records(patents: DataFrame, conveyances: DataFrame) -> DataFrame:
    """The sole receiver of an assignment before the grant, beside the sole name on the face."""
    sole = F.size("assignees") == 1
    faces = patents.where(sole).select(
        "patent_id", "grant_date", F.get("assignees", 0).alias("name")
    )
    records = conveyances.where(sole & F.col("kind").isin("assignment", "employer_assignment"))
    records = records.select(
        "patent_id", "executed_on", "recorded_on", F.get("assignees", 0).alias("former")
    )
    early = records.join(faces.hint("shuffle_hash"), "patent_id", "inner").where(
        (F.col("executed_on") <= F.col("grant_date")) & (F.upper("former") != F.upper("name"))
    )
    return early.groupBy("former", "name", F.lit("face").alias("kind")).agg(
        F.min(F.greatest("recorded_on", "grant_date")).alias("day"), F.count("*").alias("patents")
    )


def _moves(conveyances: DataFrame, events: DataFrame) -> DataFrame:
    """Mergers, changes of name and moves within a group, from one party to one other."""
    moves = events.where(F.col("kind").isin(*RENAMINGS, "group_transfer", "group_license"))
    counted = moves.groupBy("record_id", "kind").agg(
        F.min("executed_on").alias("day"), F.count("*").alias("patents")
    )
    named = conveyances.where((F.size("assignors") == 1) & (F.size("assignees") == 1)).select(
        "record_id", F.get("assignors", 0).alias("former"), F.get("assignees", 0).alias("name")
    )
    rows = named.join(counted.hint("shuffle_hash"), "record_id", "inner").distinct()
    return rows.groupBy("former", "name", "kind").agg(
        F.min("day").alias("day"), F.sum("patents").alias("patents")
    )

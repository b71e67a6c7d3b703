"""Joins conveyances to patents by any of their numbers. A reissue stands for its original."""

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from patent_spark.records.columns import are_people
from patent_spark.records.schemas import NUMBERS

DATES = ("executed_on", "recorded_on")
# A record from long before the filing has the serial number of another series.
MOST_DAYS_BEFORE_FILING = 365


def joined_records(conveyances: DataFrame, patents: DataFrame) -> DataFrame:
    """Each conveyance row that names a known patent, by any of its numbers."""
    # The texts and names become flags first, so that the joins move narrow rows.
    mentions_license = F.coalesce(F.lower("convey_text").contains("license"), F.lit(False))
    described = conveyances.select(
        *NUMBERS,
        *DATES,
        "record_id",
        "kind",
        mentions_license.alias("mentions_license"),
        are_people(F.when(F.col("kind") == "assignment", F.col("assignors"))).alias("by_people"),
    )
    has_face = F.get("assignees", 0).isNotNull().alias("has_face")
    grants = patents.select("key", "patent_id", "filing_date", "grant_date", has_face)
    keyed = _as_originals(_with_patent_key(described, patents), patents)
    joined = keyed.join(grants.hint("shuffle_hash"), "key", "inner")
    too_early = F.datediff("filing_date", "recorded_on") > MOST_DAYS_BEFORE_FILING
    is_mistaken = F.coalesce(too_early & (F.col("matched_by") == "application_id"), F.lit(False))
    return joined.where(~is_mistaken).select(
        "patent_id",
        "grant_date",
        "has_face",
        "record_id",
        _refined_kind().alias("kind"),
        "mentions_license",
        *DATES,
        "matched_by",
    )


def keys_by_number(patents: DataFrame, number: str) -> DataFrame:
    """Each value of one of the `NUMBERS`, and the `key` of its patent.

    An application or publication number that two patents share names neither.
    """
    if number == "patent_id":
        return patents.select(number, "key")
    holders = patents.dropna(subset=number).groupBy(number)
    counted = holders.agg(F.max("key").alias("key"), F.count("*").alias("patents"))
    return counted.where(F.col("patents") == 1).select(number, "key")


def reissues(patents: DataFrame) -> DataFrame:
    """The `key` and `patent_id` of each reissue whose original is held, and its `original`."""
    listed = patents.where(F.col("reissue_of") != F.col("patent_id"))
    listed = listed.select("key", "patent_id", F.col("reissue_of").alias("original"))
    held = patents.select(F.col("patent_id").alias("original"), F.col("key").alias("original_key"))
    return held.join(F.broadcast(listed), "original", "inner")


def _as_originals(rows: DataFrame, patents: DataFrame) -> DataFrame:
    originals = F.broadcast(reissues(patents).select("key", "original_key"))
    is_reissue = F.col("original_key").isNotNull()
    return rows.join(originals, "key", "left").withColumns(
        {
            "key": F.coalesce("original_key", "key"),
            "matched_by": F.when(is_reissue, "reissue").otherwise(F.col("matched_by")),
        }
    )


def _with_patent_key(conveyances: DataFrame, patents: DataFrame) -> DataFrame:
    """The rows that name a patent, with its `key` and the first of the `NUMBERS` that named it."""
    for number in NUMBERS:
        known = keys_by_number(patents, number).withColumnRenamed("key", f"key_by_{number}")
        conveyances = conveyances.join(known.hint("shuffle_hash"), number, "left").drop(number)
    keys = {number: F.col(f"key_by_{number}") for number in NUMBERS}
    matched_by = F.coalesce(*(F.when(key.isNotNull(), number) for number, key in keys.items()))
    found = conveyances.withColumns({"key": F.coalesce(*keys.values()), "matched_by": matched_by})
    return found.dropna(subset="key").drop(*keys.values())


def _refined_kind() -> Column:
    """Tells the inventors' first assignment from the others, which `with_title` looks into.

    It asks only whether an assignment was recorded earlier, so no later record changes the answer.
    """
    is_assignment = F.col("kind") == "assignment"
    first_recorded = F.min(F.when(is_assignment, F.col("recorded_on"))).over(
        Window.partitionBy("key")
    )
    is_initial = (F.col("executed_on") <= F.col("grant_date")) | (
        F.col("recorded_on") == first_recorded
    )
    return (
        F.when(is_assignment & is_initial & F.col("by_people"), "employer_assignment")
        .when(is_assignment, "sale")
        .otherwise(F.col("kind"))
    )

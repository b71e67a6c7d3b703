"""Joins conveyances to patents, and marks the rows that are a label's event."""

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from patent_spark.licensing.labels.definitions import EVENT_KINDS, RECURRING
from patent_spark.records.columns import are_people
from patent_spark.records.schemas import NUMBERS
from patent_spark.settings.sections import LabelSettings

DATES = ("executed_on", "recorded_on")


def patent_events(conveyances: DataFrame, patents: DataFrame) -> DataFrame:
    """The table `events`: each conveyance row that names a known patent, by any of its numbers."""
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
    grants = patents.select("key", "patent_id", "grant_date").hint("shuffle_hash")
    joined = _with_patent_key(described, patents).join(grants, "key", "inner")
    return joined.select(
        "patent_id",
        "grant_date",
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


def is_of_kind(event: str) -> Column:
    """Whether a row of `events` is of the kind that this value of `label.event` means."""
    kinds = EVENT_KINDS[event]
    return F.col("mentions_license") if kinds is None else F.col("kind").isin(*kinds)


def with_is_event(events: DataFrame, patents: DataFrame, label: LabelSettings) -> DataFrame:
    """`events` with `is_event`: whether the row counts as the label's event."""
    is_event, rows = is_of_kind(label.event), events
    if not label.match_applications:
        is_event &= F.col("matched_by") == "patent_id"
    if label.event in RECURRING:
        is_event &= F.col("executed_on") > F.col(f"{label.origin}_date")
        if label.origin == "filing":
            rows = events.join(patents.select("patent_id", "filing_date"), "patent_id", "inner")
    return rows.select(*events.columns, is_event.alias("is_event"))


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
    """Tells the inventors' assignment to their employer from a sale.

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

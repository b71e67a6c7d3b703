"""Marks the rows of the table `events` that are a label's event."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from patent_spark.licensing.labels.definitions import EVENT_KINDS, RECURRING
from patent_spark.settings.sections import LabelSettings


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

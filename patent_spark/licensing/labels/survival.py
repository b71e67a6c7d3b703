"""Each patent's split, event and duration."""

from datetime import date

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from patent_spark.licensing.labels.definitions import EVENT_CONDITIONS, RECURRING
from patent_spark.licensing.labels.timeline import DAY, Timeline
from patent_spark.records.dates import FIRST_PATENT
from patent_spark.settings import Settings
from patent_spark.settings.sections import LabelSettings


def event_records(events: DataFrame, patents: DataFrame, label: LabelSettings) -> DataFrame:
    """The rows of `events` that count as the label's event."""
    records = events.where(EVENT_CONDITIONS[label.event]).drop("grant_date")
    if not label.match_applications:
        records = records.where("matched_by = 'patent_id'")
    if label.event not in RECURRING:
        return records
    origins = patents.select("patent_id", F.col(f"{label.origin}_date").alias("origin"))
    return records.join(origins, "patent_id", "inner").where("executed_on > origin").drop("origin")


def label_patents(
    patents: DataFrame, events: DataFrame, timeline: Timeline, settings: Settings
) -> DataFrame:
    """Every patent, with `left_out` null where it is at risk, and otherwise the reason.

    `event` and `duration_days` are what a model may learn from or be tested on. The `final_`
    columns are the same with no point-in-time cut, for describing the data.
    """
    label = settings.label
    cut = _training_cut(timeline, settings)
    split = _split(timeline)
    learning = split.isin("train", "validation")
    origin = F.col(f"{label.origin}_date")
    event_on = F.when(learning, F.col("known_at_cut")).otherwise(F.col("known_at_end"))
    training_end = cut if settings.split.point_in_time else timeline.censor_on
    censor_on = F.when(learning, F.lit(training_end)).otherwise(F.lit(timeline.censor_on))
    firsts = _first_events(events, patents, timeline, settings)
    return patents.join(firsts, "patent_id", "left").select(
        "patent_id",
        _why_left_out(origin, event_on, censor_on, settings).alias("left_out"),
        split.alias("split"),
        event_on.isNotNull().alias("event"),
        _days(origin, F.coalesce(event_on, censor_on)).alias("duration_days"),
        _days(origin, censor_on).alias("follow_up_days"),
        "grant_date",
        F.col("known_at_end").isNotNull().alias("final_event"),
        _days(origin, F.coalesce("known_at_end", F.lit(timeline.censor_on))).alias("final_days"),
        F.col("in_any_record").isNotNull().alias("in_any_record"),
        "simulated",
    )


def _training_cut(timeline: Timeline, settings: Settings) -> date:
    if settings.split.point_in_time:
        return min(timeline.test_from - DAY, timeline.data_end)
    return timeline.data_end


def _first_events(
    events: DataFrame, patents: DataFrame, timeline: Timeline, settings: Settings
) -> DataFrame:
    records = event_records(events, patents, settings.label)
    known_on = F.col("recorded_on" if settings.split.point_in_time else "executed_on")

    def first_by(day: date) -> Column:
        return F.min(F.when(known_on <= day, F.col("executed_on")))

    return records.groupBy("patent_id").agg(
        first_by(_training_cut(timeline, settings)).alias("known_at_cut"),
        first_by(timeline.data_end).alias("known_at_end"),
        F.lit(True).alias("in_any_record"),
    )


def _split(timeline: Timeline) -> Column:
    granted = F.col("grant_date")
    return (
        F.when(granted < timeline.validation_from, "train")
        .when(granted < timeline.test_from, "validation")
        .when(granted <= timeline.test_until, "test")
        .otherwise("later")
    )


def _why_left_out(
    origin: Column, event_on: Column, censor_on: Column, settings: Settings
) -> Column:
    label = settings.label
    reason = (
        F.when(F.col("patent_type") != "utility", "not a utility patent")
        .when(
            F.col("grant_date") < (label.granted_from or FIRST_PATENT),
            "granted before label.granted_from",
        )
        .when(origin.isNull(), f"no plausible {label.origin} date")
        .when(origin > censor_on, f"{label.origin} after the records end")
    )
    if label.origin == "grant":
        reason = reason.when(event_on <= origin, "event on or before grant")
    return reason


def _days(origin: Column, end: Column) -> Column:
    """An event before filing counts as day 0."""
    return F.greatest(F.datediff(end, origin), F.lit(0))

"""Each patent's split, event and duration."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from patent_spark.licensing.labels.events import with_is_event
from patent_spark.licensing.labels.timeline import Timeline
from patent_spark.records.dates import FIRST_PATENT
from patent_spark.settings import Settings
from patent_spark.settings.sections import LabelSettings


def label_patents(
    patents: DataFrame, events: DataFrame, timeline: Timeline, settings: Settings
) -> DataFrame:
    """Every patent, with `left_out` null where it is at risk, and otherwise the reason.

    `event` and `duration_days` are what a model may learn from or be tested on. The `final_`
    columns are the same with no point-in-time cut, for describing the data.
    """
    label, point_in_time = settings.label, settings.split.point_in_time
    marked = with_is_event(events, patents, label)
    joined = patents.join(_first_events(marked, timeline, point_in_time), "patent_id", "left")

    origin, at_end = F.col(f"{label.origin}_date"), F.col("known_at_end")
    split = _split(timeline)
    is_learnt_from = split.isin("train", "validation")
    event_on = F.when(is_learnt_from, F.col("known_at_cut")).otherwise(at_end)
    training_end = timeline.training_end(point_in_time)
    censor_on = F.when(is_learnt_from, training_end).otherwise(timeline.censor_on)
    return joined.select(
        "patent_id",
        _why_left_out(label, event_on, censor_on).alias("left_out"),
        split.alias("split"),
        event_on.isNotNull().alias("event"),
        _days(origin, F.coalesce(event_on, censor_on)).alias("duration_days"),
        _days(origin, censor_on).alias("follow_up_days"),
        "grant_date",
        at_end.isNotNull().alias("final_event"),
        _days(origin, F.coalesce(at_end, F.lit(timeline.censor_on))).alias("final_days"),
        F.col("records").isNotNull().alias("in_any_record"),
        "simulated",
    )


def at_risk(labelled: DataFrame) -> DataFrame:
    """The table `survival`, from what `label_patents` gives."""
    return labelled.where(F.col("left_out").isNull()).drop("left_out", "in_any_record", "simulated")


def _first_events(marked: DataFrame, timeline: Timeline, point_in_time: bool) -> DataFrame:
    """Each patent's first event among those known when training ends, and when the data ends."""
    known_on = F.col("recorded_on" if point_in_time else "executed_on")
    cut = min(timeline.training_end(point_in_time), timeline.data_end)
    return (
        marked.where("is_event")
        .groupBy("patent_id")
        .agg(
            F.min(F.when(known_on <= cut, F.col("executed_on"))).alias("known_at_cut"),
            F.min(F.when(known_on <= timeline.data_end, F.col("executed_on"))).alias(
                "known_at_end"
            ),
            F.count("*").alias("records"),
        )
    )


def _split(timeline: Timeline) -> Column:
    granted = F.col("grant_date")
    return (
        F.when(granted < timeline.validation_from, "train")
        .when(granted < timeline.test_from, "validation")
        .when(granted <= timeline.test_until, "test")
        .otherwise("later")
    )


def _why_left_out(label: LabelSettings, event_on: Column, censor_on: Column) -> Column:
    origin = F.col(f"{label.origin}_date")
    is_too_early = F.col("grant_date") < (label.granted_from or FIRST_PATENT)
    reason = (
        F.when(F.col("patent_type") != "utility", "not a utility patent")
        .when(is_too_early, "granted before label.granted_from")
        .when(origin.isNull(), f"no plausible {label.origin} date")
        .when(origin > censor_on, f"{label.origin} after the records end")
    )
    if label.origin == "grant":
        reason = reason.when(event_on <= origin, "event on or before grant")
    return reason


def _days(origin: Column, end: Column) -> Column:
    """An event before filing counts as day 0."""
    return F.greatest(F.datediff(end, origin), F.lit(0))

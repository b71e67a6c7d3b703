"""Each patent's split, event and duration."""

from datetime import date

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from patent_spark.licensing.labels.events import with_is_event
from patent_spark.licensing.labels.timeline import Timeline
from patent_spark.licensing.ownership.legal_status import lapsed_on
from patent_spark.records.dates import FIRST_PATENT
from patent_spark.settings import Settings
from patent_spark.settings.sections import LabelSettings


def label_patents(
    patents: DataFrame, events: DataFrame, status: DataFrame, timeline: Timeline, settings: Settings
) -> DataFrame:
    """Every patent, with `left_out` null where it is at risk, and otherwise the reason.

    `event` and `duration_days` are what a model may learn from or be tested on. The `final_`
    columns are the same with no point-in-time cut, for describing the data.
    """
    label, point_in_time = settings.label, settings.split.point_in_time
    marked = with_is_event(events, patents, label)
    training_end = timeline.training_end(point_in_time)
    ends = status.select(
        "patent_id",
        _end_of_life(label, training_end).alias("dead_at_cut"),
        _end_of_life(label, date.max).alias("dead_at_end"),
    )
    joined = patents.join(ends, "patent_id", "left").join(
        _first_events(marked, timeline, point_in_time), "patent_id", "left"
    )

    origin, split = F.col(f"{label.origin}_date"), _split(timeline)
    is_learnt_from = split.isin("train", "validation")
    at_end = _while_alive("known_at_end", "dead_at_end")
    event_on = F.when(is_learnt_from, _while_alive("known_at_cut", "dead_at_cut")).otherwise(at_end)
    censor_on = F.when(is_learnt_from, training_end).otherwise(timeline.censor_on)
    dead_on = F.when(is_learnt_from, F.col("dead_at_cut")).otherwise(F.col("dead_at_end"))
    last_day = F.least("dead_at_end", F.lit(timeline.censor_on))
    return joined.select(
        "patent_id",
        _why_left_out(label, timeline, event_on, censor_on).alias("left_out"),
        split.alias("split"),
        event_on.isNotNull().alias("event"),
        days_between(origin, F.coalesce(event_on, F.least(censor_on, dead_on))).alias(
            "duration_days"
        ),
        days_between(origin, censor_on).alias("follow_up_days"),
        "grant_date",
        at_end.isNotNull().alias("final_event"),
        days_between(origin, F.coalesce(at_end, last_day)).alias("final_days"),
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


def _end_of_life(label: LabelSettings, known_by: date) -> Column:
    if not label.while_in_force:
        return F.lit(None).cast("date")
    return F.least(lapsed_on(known_by), "expires_on")


def _while_alive(event_on: str, dead_on: str) -> Column:
    """A deal that merely lists a dead patent among others is no event."""
    return F.when(F.col(event_on) <= F.coalesce(dead_on, event_on), F.col(event_on))


def outside_the_study(label: LabelSettings) -> Column:
    """The reasons that hold for every event. Further `when`s can follow."""
    is_too_early = F.col("grant_date") < (label.granted_from or FIRST_PATENT)
    is_foreign = F.lit(label.own_patents_only) & F.col("is_own").isNull()
    return (
        F.when(F.col("patent_type") != "utility", "not a utility patent")
        .when(is_too_early, "granted before label.granted_from")
        .when(is_foreign, "not among your own patents")
    )


def _why_left_out(
    label: LabelSettings, timeline: Timeline, event_on: Column, censor_on: Column
) -> Column:
    origin = F.col(f"{label.origin}_date")
    reason = (
        outside_the_study(label)
        .when(origin.isNull(), f"no plausible {label.origin} date")
        .when(origin > censor_on, f"{label.origin} after the records end")
        .when(origin < F.lit(timeline.records_begin), f"{label.origin} before the records begin")
    )
    if label.origin == "grant":
        reason = reason.when(event_on <= origin, "event on or before grant")
    return reason


def days_between(origin: Column, end: Column) -> Column:
    """An event before filing counts as day 0."""
    return F.greatest(F.datediff(end, origin), F.lit(0))

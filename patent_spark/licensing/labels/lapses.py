"""The labels of `label.event=lapse`.

No patent lapses in its first four years, so a split by grant date would leave the newest years with
nothing to test. Patents are dealt to the splits by a hash instead, and the calendar is cut at
`test_from`. Training patents are followed from their grant up to that day, and test patents that
were then in force are followed from it.
"""

from datetime import date, timedelta

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from patent_spark.licensing.fees import ANNIVERSARY_DAYS, ENTRY_LAG_DAYS
from patent_spark.licensing.labels.survival import days_between, outside_the_study
from patent_spark.licensing.labels.timeline import Timeline
from patent_spark.licensing.ownership.legal_status import FEES, anniversary, fees_paid, lapsed_on
from patent_spark.settings.sections import LabelSettings

TRAIN_PERCENT, VALIDATION_PERCENT = 55, 15


def label_lapses(
    patents: DataFrame, status: DataFrame, timeline: Timeline, label: LabelSettings
) -> DataFrame:
    """With the columns of `label_patents`."""
    cut, granted = timeline.test_from, F.col("grant_date")
    early = _outcome(cut - timedelta(1), cut - timedelta(ENTRY_LAG_DAYS))
    final = _outcome(date.max, timeline.censor_on)
    rows = patents.select("patent_id", "patent_type", "is_own", "simulated").join(
        status.withColumns({"early": early, "final": final}), "patent_id", "inner"
    )
    drawn = F.pmod(F.xxhash64("patent_id", F.lit("lapse")), F.lit(100))
    split = (
        F.when(granted >= cut, "later")
        .when(drawn < TRAIN_PERCENT, "train")
        .when(drawn < TRAIN_PERCENT + VALIDATION_PERCENT, "validation")
        .otherwise("test")
    )
    is_tested = split == "test"
    outcome = F.when(split.isin("train", "validation"), F.col("early")).otherwise(F.col("final"))
    origin = F.when(is_tested, cut).otherwise(granted)
    is_undated = (F.col("status") == "lapsed") & F.col("ended_on").isNull()
    left_out = (
        outside_the_study(label)
        .when(is_undated, "lapsed on an unknown day")
        .when(
            is_tested & (outcome["until"] <= cut), "not known to be in force when the test begins"
        )
    )
    return rows.select(
        "patent_id",
        left_out.alias("left_out"),
        split.alias("split"),
        outcome["lapsed"].alias("event"),
        days_between(origin, outcome["until"]).alias("duration_days"),
        days_between(origin, F.lit(timeline.censor_on)).alias("follow_up_days"),
        "grant_date",
        F.col("final.lapsed").alias("final_event"),
        days_between(granted, F.col("final.until")).alias("final_days"),
        (F.col("status") == "lapsed").alias("in_any_record"),
        "simulated",
    )


def _outcome(known_by: date, decided_by: date) -> Column:
    """Whether it `lapsed` by `decided_by`, and the day `until` which it was followed.

    That ends the day before an anniversary that no source reports on.
    """
    reported = lapsed_on(known_by)
    # An owner's own date of abandonment takes effect at the next anniversary.
    days = (F.date_add("grant_date", int(day)) for day in ANNIVERSARY_DAYS)
    lapse = F.coalesce(
        *(F.when(reported <= anniversary(f), day) for f, day in zip(FEES, days, strict=True))
    )
    paid = fees_paid(known_by)
    is_vouched_for = reported.isNotNull() | (F.col("reported_status") == "in_force")
    unreported = F.when(
        ~F.coalesce(is_vouched_for, F.lit(False)) & (paid < len(FEES)), anniversary(paid)
    )
    followed = F.least(F.lit(decided_by), "expires_on", F.date_sub(unreported, 1))
    return F.struct(
        F.coalesce(lapse <= followed, F.lit(False)).alias("lapsed"),
        F.least(lapse, followed).alias("until"),
    )

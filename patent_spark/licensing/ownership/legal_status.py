"""The table `legal_status`: whether each patent is in force, until when, and whose it is."""

from datetime import date, timedelta

import numpy as np
import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from patent_spark.licensing.fees import ENTRY_LAG_DAYS, MONTH_DAYS, WINDOW_MONTHS, LapseRates
from patent_spark.licensing.horizons import YEAR_DAYS
from patent_spark.licensing.ownership.joining import reissues
from patent_spark.licensing.ownership.transfers import ORDER
from patent_spark.licensing.term import TERM_COLUMNS, expiry_dates
from patent_spark.settings.sections import FeeSettings

# The codes of the first, second and third fee, for any size of entity and in older years.
PAYMENTS = (
    r"^M([123]551|170|173|183|273|283)$",
    r"^M([123]552|171|174|184|274|284)$",
    r"^M([123]553|172|175|185|275|285)$",
)
FEES = range(len(PAYMENTS))
ALIVE = ("in_force", "unverified")
DESIGN_REFORM = date(2015, 5, 13)  # designs filed since then last 15 years from grant, not 14
RECENT_YEARS, LEAST_DECISIONS = 8, 30  # for the rates of lapse


def legal_status(
    patents: DataFrame,
    events: DataFrame,
    fee_events: DataFrame,
    as_of: date,
    fees_until: date | None,
    amounts: FeeSettings,
) -> DataFrame:
    """A row a patent, on the day `as_of`. Fee events count up to `fees_until`, even if later."""
    continued = reissues(patents)
    changes = events.where(F.col("owners").isNotNull() & (F.col("recorded_on") <= as_of))
    owners = changes.groupBy(F.col("patent_id").alias("original")).agg(
        F.max_by("owners", F.struct(*ORDER)).alias("owners")
    )
    fees = _fees_by_patent(fee_events.where(F.col("entered_on") <= F.lit(fees_until)), continued)
    rows = (
        _terms(patents, continued).join(owners, "original", "left").join(fees, "original", "left")
    )
    rows = rows.withColumn("lapsed_on", lapsed_on(fees_until or as_of, reported_by=date.max))
    rows = rows.withColumns({"status": _status(as_of), "fees_paid": fees_paid()})

    next_fee = F.greatest("fees_paid", _anniversaries_passed(F.lit(as_of)))
    lapses_on = anniversary(next_fee)
    owes = F.col("status").isin(*ALIVE) & _pays_fees() & (next_fee < len(FEES))
    owes &= lapses_on < F.col("expires_on")
    size = F.col("entity_size")
    share = F.when(size == "small", amounts.small_share).when(size == "micro", amounts.micro_share)
    amount = F.get(F.lit(list(amounts.usd)), next_fee) * F.coalesce(share, F.lit(1.0))
    ended = {"lapsed": F.col("lapsed_on"), "expired": F.least("expires_on", F.lit(as_of))}
    return rows.select(
        "patent_id",
        "status",
        F.coalesce(*(F.when(F.col("status") == s, day) for s, day in ended.items())).alias(
            "ended_on"
        ),
        "expires_on",
        F.when(owes, F.add_months(lapses_on, -6)).alias("next_fee_due"),
        F.when(owes, F.round(amount, 2)).alias("next_fee_usd"),
        "entity_size",
        F.coalesce("owners", "assignees").alias("owners"),
        "fees_paid",
        # Unless the file should have a patent's earlier fees and lacks them.
        F.when(F.col("status") == "in_force", F.lit(fees_until).cast("date")).alias(
            "fees_known_on"
        ),
        *("original", "grant_date", "paid_on", "lapses_entered", "reinstatements_entered"),
        *("reported_status", "reported_lapse"),
    )


def anniversary(fee: Column | int) -> Column:
    """The day on which the patent lapses if fee number 0, 1 or 2 is unpaid."""
    return F.add_months("grant_date", 48 * (fee + 1))


def lapsed_on(known_by: date, reported_by: date | None = None) -> Column:
    """The day of the lapse, if by `known_by` one had been entered and not undone."""

    def latest(entries: str) -> Column:
        return F.array_max(F.filter(entries, lambda day: day <= known_by))

    entered, undone = latest("lapses_entered"), latest("reinstatements_entered")
    day = anniversary(F.greatest(_anniversaries_passed(entered), F.lit(1)) - 1)
    by_office = F.when(entered.isNotNull() & (undone.isNull() | (undone < entered)), day)
    reported = F.col("reported_lapse")
    return F.coalesce(by_office, F.when(reported <= (reported_by or known_by), reported))


def fees_paid(known_by: date = date.max) -> Column:
    """From 0 to 3. A later fee shows that the earlier ones were paid."""
    paid = (F.when(F.col("paid_on")[fee] <= known_by, fee + 1) for fee in FEES)
    return F.greatest(*paid, F.lit(0))


def lapse_rates(status: DataFrame, fees_until: date) -> LapseRates | None:
    """From the anniversaries of the last years. None if the fee events decide too few."""
    last = fees_until - timedelta(ENTRY_LAG_DAYS)
    day, paid_on = anniversary(F.col("fee")), F.col("paid_on")[F.col("fee")]
    lapsed = F.coalesce((F.col("status") == "lapsed") & (F.col("ended_on") == day), F.lit(False))
    decided = status.withColumn("fee", F.explode(F.lit(list(FEES)))).where(
        day.between(last - timedelta(RECENT_YEARS * YEAR_DAYS), last)
        & (lapsed | paid_on.isNotNull())
    )
    ahead = F.least(
        F.greatest(F.ceil(F.datediff(day, paid_on) / MONTH_DAYS), F.lit(0)), F.lit(WINDOW_MONTHS)
    )
    counts = np.zeros((len(FEES), 2, WINDOW_MONTHS + 1))
    for fee, has_lapsed, months, count in decided.groupBy("fee", lapsed, ahead).count().collect():
        counts[fee, int(has_lapsed), months] = count
    if counts.sum() < LEAST_DECISIONS:
        return None
    # An anniversary that few have reached leans on the overall rate.
    overall = (counts[:, 1].sum() + 0.5) / (counts.sum() + 1)
    rates = (counts[:, 1].sum(axis=1) + 5 * overall) / (counts.sum(axis=(1, 2)) + 5)
    later = np.cumsum(counts[:, 0].sum(axis=0)) + 1
    return LapseRates(rates.tolist(), (later / later[-1]).tolist())


def _terms(patents: DataFrame, continued: DataFrame) -> DataFrame:
    """Each patent with the dates of its `original`, which for all but a reissue is itself."""

    def expiry(*columns: pa.Array) -> pa.Array:
        return pa.array(expiry_dates(dict(zip(TERM_COLUMNS, columns, strict=True))))

    design_years = F.when(F.col("filing_date") >= DESIGN_REFORM, 15).otherwise(14)
    of_design = F.when(
        F.col("patent_type") == "design", F.add_months("grant_date", 12 * design_years)
    )
    by_statute = F.arrow_udf(expiry, "date")(*TERM_COLUMNS)  # type: ignore[call-overload]
    own = patents.select(
        F.col("patent_id").alias("original"),
        *("patent_type", "grant_date", "assignees", "reported_status", "reported_lapse"),
        F.coalesce(of_design, by_statute).alias("expires_on"),
    )
    later = continued.groupBy("original").agg(F.collect_list("patent_id").alias("reissues"))
    reissued = F.broadcast(continued.select(F.col("patent_id").alias("original")))
    originals = own.join(reissued, "original", "left_anti").join(
        F.broadcast(later), "original", "left"
    )
    numbers = F.array_append(F.coalesce("reissues", F.array()), F.col("original"))
    return originals.withColumn("patent_id", F.explode(numbers))


def _fees_by_patent(fee_events: DataFrame, continued: DataFrame) -> DataFrame:
    code, entered_on = F.col("code"), F.col("entered_on")
    originals = F.broadcast(continued.select("patent_id", "original"))
    rows = fee_events.join(originals, "patent_id", "left")
    return rows.groupBy(F.coalesce("original", "patent_id").alias("original")).agg(
        F.array(*(F.min(F.when(code.rlike(fee), entered_on)) for fee in PAYMENTS)).alias("paid_on"),
        F.collect_list(F.when(code == "EXP.", entered_on)).alias("lapses_entered"),
        F.collect_list(F.when(code == "EXPX", entered_on)).alias("reinstatements_entered"),
        F.max_by("entity_size", "entered_on").alias("entity_size"),
    )


def _status(as_of: date) -> Column:
    """A patent is dead if either the fee file or the user's table says so."""
    reported, passed = F.col("reported_status"), _anniversaries_passed(F.lit(as_of))
    is_verified = (fees_paid() >= passed) | (reported == "in_force") | ~_pays_fees()
    return (
        F.when(F.col("lapsed_on") < F.col("expires_on"), "lapsed")
        .when(F.col("expires_on") <= as_of, "expired")
        .when(reported.isin("lapsed", "expired"), reported)
        .when(is_verified, "in_force")
        .otherwise("unverified")
    )


def _anniversaries_passed(day: Column) -> Column:
    passed = F.floor(F.months_between(day, "grant_date") / 48).cast("int")
    return F.greatest(F.least(passed, F.lit(len(FEES))), F.lit(0))


def _pays_fees() -> Column:
    return F.col("patent_type").isin("utility", "reissue")

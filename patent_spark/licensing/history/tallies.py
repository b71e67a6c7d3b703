"""Running totals by owner, by subclass and for all patents.

Each record adds to one total, so the work grows with the records and not with any portfolio.
"""

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from patent_spark.licensing.history.layout import (
    DEALS,
    EPOCH_DAY,
    EVERYONE,
    FADING_DAYS,
    RENAMINGS,
    TOTALS,
)
from patent_spark.records.parties import NO_PARTY

Change = dict[str, Column]


def tallies(timelines: DataFrame) -> DataFrame:
    """For each `party` and each `day` on which something changed, the `TOTALS` up to then."""
    changes = _changes(timelines).where(F.col("party") != NO_PARTY)
    daily = changes.groupBy("party", "day").agg(*(F.sum(name).alias(name) for name in TOTALS))
    so_far = Window.partitionBy("party").orderBy("day")
    so_far = so_far.rowsBetween(Window.unboundedPreceding, Window.currentRow)
    running = (F.sum(name).over(so_far).cast("float").alias(name) for name in TOTALS)
    return daily.select("party", "day", *running)


def _changes(timelines: DataFrame) -> DataFrame:
    kind, day = F.col("kind"), F.col("day")
    changed, is_deal = F.col("owner") != F.col("former"), kind.isin(*DEALS)
    deals = {name: F.when(kind == name, F.col("share")).otherwise(0.0) for name in DEALS}
    deals |= {f"{name}_weighted": deals[name] * _weight(day) for name in DEALS}

    # A tenure lasts from a grant or a sale to the next sale, through any changes of name.
    rows = (Window.unboundedPreceding, Window.currentRow)
    of_patent = Window.partitionBy("patent_id").orderBy("step").rowsBetween(*rows)
    of_tenure = Window.partitionBy("patent_id", "tenure").orderBy("step").rowsBetween(*rows)
    begins = changed & (~kind.isin(*RENAMINGS) | (F.col("former") == NO_PARTY))
    inherited = [name for name in deals if not name.startswith("sale")]
    past = {name: F.sum(deals[name]).over(of_tenure) for name in inherited}
    tenures = timelines.withColumn("tenure", F.sum(begins.cast("int")).over(of_patent)).withColumns(
        {"since": F.first(day).over(of_tenure), **past}
    )

    in_term = F.when(kind == "grant", 1).when(kind == "end", -1).otherwise(0)
    for_groups = _holding(in_term, day) | deals
    taken_over = _holding(F.lit(1), F.col("since")) | {name: F.col(name) for name in inherited}
    entries = [
        _entry(F.col("former"), is_deal, deals),
        _entry(F.col("former"), changed, _holding(F.lit(-1), day)),
        _entry(F.col("owner"), changed, taken_over),
        _entry(F.col("subclass"), is_deal | (in_term != 0), for_groups),
        _entry(F.lit(EVERYONE), is_deal | (in_term != 0), for_groups),
    ]
    return tenures.select("day", F.inline(F.array_compact(F.array(*entries))))


def _holding(count: Column, since: Column) -> Change:
    return {
        "held": count,
        "held_from": count * (since - EPOCH_DAY),
        "held_from_weighted": count * _weight(since),
    }


def _weight(day: Column) -> Column:
    return F.exp((day - EPOCH_DAY) / FADING_DAYS)


def _entry(party: Column, applies: Column, change: Change) -> Column:
    amounts = (change.get(name, F.lit(0)).cast("double").alias(name) for name in TOTALS)
    return F.when(applies, F.struct(party.cast("long").alias("party"), *amounts))

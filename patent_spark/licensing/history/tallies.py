"""Running totals by owner, by subclass and for all patents.

Each step of a timeline changes a few totals, so the work grows with the records and not with any
portfolio. A change adds an `amount` of a `kind` to one `party` on a `day`, weighted as of `since`.
"""

from functools import reduce

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from patent_spark.licensing.history.layout import DEALS, EPOCH_DAY, EVERYONE, FADING_DAYS, TOTALS
from patent_spark.licensing.history.timelines import END, GRANT
from patent_spark.records.parties import NO_PARTY

HELD = "held"  # the kind of a change in the number of patents


def running_totals(steps: DataFrame) -> DataFrame:
    """The `TOTALS` of each `party` after each `day` on which one changed, in that order."""
    parts = [*_of_owners(steps), _inherited(steps), *_of_groups(steps)]
    changes = reduce(DataFrame.unionByName, parts).where(F.col("party") != NO_PARTY)
    # Ranges of parties serve both the window and the order of the result, with one shuffle.
    daily = changes.groupBy("party", "day").agg(*_sums()).repartitionByRange("party")
    so_far = Window.partitionBy("party").orderBy("day").rowsBetween(Window.unboundedPreceding, 0)
    totals = (F.sum(name).over(so_far).cast("float").alias(name) for name in TOTALS)
    return daily.select("party", "day", *totals).sortWithinPartitions("party", "day")


def _of_owners(steps: DataFrame) -> list[DataFrame]:
    """A deal counts for whoever owned the patent before it, so a sale is the seller's."""
    moves = steps.where(F.col("owner") != F.col("former"))
    return [
        _changes(moves, F.col("former"), F.lit(HELD), F.lit(-1.0)),
        _changes(moves, F.col("owner"), F.lit(HELD), F.lit(1.0), since="tenure_from"),
        _changes(_deals(steps), F.col("former"), F.col("kind"), F.col("share")),
    ]


def _inherited(steps: DataFrame) -> DataFrame:
    """A renamed owner takes over the licences and pledges of the tenure so far."""
    heirs = steps.where("renamed").select("key", "tenure", "step", "day", "owner")
    deals = _deals(steps).where(F.col("kind") != "sale")
    past = deals.select(
        *("key", "tenure", "kind", "share"),
        F.col("step").alias("deal_step"),
        F.col("day").alias("deal_day"),
    )
    taken = heirs.join(past, ["key", "tenure"], "inner").where(F.col("deal_step") < F.col("step"))
    return _changes(taken, F.col("owner"), F.col("kind"), F.col("share"), since="deal_day")


def _of_groups(steps: DataFrame) -> list[DataFrame]:
    """A patent belongs to its subclass, and to `EVERYONE`, from its grant to its end."""
    group = F.explode(F.array("subclass", F.lit(EVERYONE)))
    terms = steps.where(F.col("kind").isin(GRANT, END))
    return [
        _changes(terms, group, F.lit(HELD), F.when(F.col("kind") == GRANT, 1.0).otherwise(-1.0)),
        _changes(_deals(steps), group, F.col("kind"), F.col("share")),
    ]


def _deals(steps: DataFrame) -> DataFrame:
    return steps.where(F.col("kind").isin(*DEALS))


def _changes(
    steps: DataFrame, party: Column, kind: Column, amount: Column, since: str = "day"
) -> DataFrame:
    columns = {"party": party, "kind": kind, "amount": amount, "since": F.col(since)}
    return steps.select("day", *(column.alias(name) for name, column in columns.items()))


def _sums() -> list[Column]:
    """One aggregate for each of the `TOTALS`."""
    amount, days = F.col("amount"), F.col("since") - EPOCH_DAY
    weighted = amount * F.exp(days / FADING_DAYS)  # as `layout.weight_on`
    terms = {
        "held": (HELD, amount),
        "held_from": (HELD, amount * days),
        "held_from_weighted": (HELD, weighted),
        **{deal: (deal, amount) for deal in DEALS},
        **{f"{deal}_weighted": (deal, weighted) for deal in DEALS},
    }
    return [
        F.sum(F.when(F.col("kind") == kind, term).otherwise(0.0)).alias(name)
        for name, (kind, term) in terms.items()
    ]

"""Each patent's grant, records and end of term in one order, with its owner after each step."""

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from patent_spark.licensing.history.layout import DEALS, SUCCESSIONS, TERM_DAYS
from patent_spark.licensing.ownership.transfers import ORDER
from patent_spark.records.parties import NO_PARTY

GRANT, END = "grant", "end"  # the kinds of a patent's first and last step


def timelines(faces: DataFrame, entries: DataFrame, until: int) -> DataFrame:
    """A row a step, up to the day `until`, from the `faces` and the `recorded_entries`.

    A tenure runs from a grant or a sale to the next sale, through any changes of name or moves
    within a group. It goes by the number of its first step. For a patent of Acme's:

        step  kind         former  owner  renamed  tenure
        1     grant        -       Acme   no       1
        2     name_change  Acme    Newco  yes      1
        3     sale         Newco   Buyer  no       3
        4     end          Buyer   -      no       4
    """
    # A grant has no `recorded_on`, so it comes before any record of the same day.
    in_order = Window.partitionBy("key").orderBy("day", *ORDER)
    so_far = in_order.rowsBetween(Window.unboundedPreceding, Window.currentRow)
    kind, party, former, owner = map(F.col, ("kind", "party", "former", "owner"))
    steps = _steps(faces, entries, until).withColumns(
        {
            "step": F.row_number().over(in_order),
            "subclass": F.first("subclass").over(so_far),
            "moves": kind.isin(GRANT, END) | (party != NO_PARTY),
        }
    )
    steps = steps.withColumn("owner", F.last(F.when(F.col("moves"), party), True).over(so_far))
    steps = steps.withColumn("former", F.lag("owner", 1, NO_PARTY).over(in_order))

    renamed = kind.isin(*SUCCESSIONS) & (owner != former) & (former != NO_PARTY)
    begins_tenure = (kind == GRANT) | ((owner != former) & ~renamed)
    return steps.select(
        *("key", "step", "day", "kind", "share", "subclass", "former", "owner"),
        renamed.alias("renamed"),
        F.max(F.when(begins_tenure, F.col("step"))).over(so_far).alias("tenure"),
        F.max(F.when(begins_tenure, F.col("day"))).over(so_far).alias("tenure_from"),
    )


def recorded_steps(steps: DataFrame) -> DataFrame:
    """The steps that are records."""
    return steps.where(~F.col("kind").isin(GRANT, END))


def first_deals(steps: DataFrame) -> DataFrame:
    """For each patent with a deal, the day on which each of the `DEALS` was first recorded."""
    firsts = (F.min(F.when(F.col("kind") == deal, F.col("day"))).alias(deal) for deal in DEALS)
    return steps.where(F.col("kind").isin(*DEALS)).groupBy("key").agg(*firsts)


def _steps(faces: DataFrame, entries: DataFrame, until: int) -> DataFrame:
    grants = faces.select(
        "key",
        F.col("granted").alias("day"),
        F.lit(GRANT).alias("kind"),
        F.col("first_owner").alias("party"),
        "subclass",
    )
    ends = faces.select(
        "key",
        (F.col("granted") + TERM_DAYS).alias("day"),
        F.lit(END).alias("kind"),
        F.lit(NO_PARTY).alias("party"),
        "subclass",
    )
    steps = grants.unionByName(ends).unionByName(entries, allowMissingColumns=True)
    return steps.where(F.col("day") <= until)

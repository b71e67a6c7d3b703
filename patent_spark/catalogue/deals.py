"""The recorded deals that comparables and candidates come from."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from patent_spark.records.columns import party_key

MOST_TRADED = 200_000  # the latest: who bought long ago says little of who would today
OLDEST_FIRST = ("executed_on", "record_id", "patent_id")


def all_deals(marked_events: DataFrame, conveyances: DataFrame, as_of: str) -> DataFrame:
    """A row for each receiving `party` of a licence, a sale or the label's event, up to `as_of`.

    A deal whose receiver is not named has one row, because it still makes its patent a comparable.
    """
    kind, is_event = F.col("kind"), F.coalesce("is_event", F.lit(False))
    is_sale = (kind == "sale") & (F.col("executed_on") > F.col("grant_date"))
    is_deal = is_event | is_sale | (kind == "commercial_license")
    deals = marked_events.where(is_deal & (F.col("recorded_on") <= F.lit(as_of).cast("date")))

    # A seller that keeps a share is named among the receivers, but has bought nothing.
    buyers = F.array_except("assignees", F.coalesce("assignors", F.array()))
    records = deals.select("record_id").hint("shuffle_hash")
    dealt = conveyances.select("record_id", buyers.alias("assignees")).join(
        records, "record_id", "left_semi"
    )
    names = dealt.select("record_id", F.explode("assignees").alias("name")).distinct()
    receivers = names.select("record_id", party_key(F.col("name")).alias("party")).distinct()
    return deals.join(receivers, "record_id", "left").select(
        *OLDEST_FIRST, "kind", is_event.alias("is_event"), "party"
    )


def indexed_patents(deals: DataFrame) -> dict[str, DataFrame]:
    """The `patent_id`s of each index of neighbours."""
    trades = deals.where(F.col("kind").isin("commercial_license", "sale"))
    latest = trades.groupBy("patent_id").agg(F.max(F.struct(*OLDEST_FIRST)).alias("latest"))
    return {
        "comparable": deals.where("is_event").select("patent_id").distinct(),
        "traded": latest.orderBy(F.desc("latest")).limit(MOST_TRADED).select("patent_id"),
    }

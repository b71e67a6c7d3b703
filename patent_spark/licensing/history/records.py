"""Spark joins each event that the history keeps to the party and the size of its record."""

from datetime import date

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from patent_spark.licensing.history.layout import ENTRY_KINDS, RENAMINGS, TERM_DAYS, TRANSFERS
from patent_spark.records.columns import party_key

MOVES = (*TRANSFERS, *RENAMINGS)


def recorded_entries(
    patents: DataFrame, events: DataFrame, conveyances: DataFrame, until: date
) -> DataFrame:
    """A row for each patent and record that was known by `until`, with the `day` it became so.

    `party` is the receiver of a transfer or the new name, and otherwise `NO_PARTY`.
    """
    named = conveyances.where(F.col("kind").isin("assignment", *ENTRY_KINDS))
    # A record's rows differ only in their property.
    by_record = named.groupBy("record_id", F.get("assignees", 0).alias("name"))
    records = by_record.agg(F.count("*").alias("properties"))
    joined = _kept_events(patents, events, until).hint("shuffle_hash").join(records, "record_id")
    return joined.select(
        *("key", "day", "executed", "record_id", "kind"),
        party_key(F.when(F.col("kind").isin(*MOVES), F.col("name"))).alias("party"),
        # One deal of many patents is more than one event, but far less evidence than as many deals.
        (1 / F.sqrt("properties")).alias("share"),
    )


def _kept_events(patents: DataFrame, events: DataFrame, until: date) -> DataFrame:
    """Nothing counts before the grant, when the patent was not yet known to exist."""
    known_on = F.greatest("recorded_on", "grant_date")
    in_term = F.datediff("recorded_on", "grant_date") < TERM_DAYS
    wanted = events.where(F.col("kind").isin(*ENTRY_KINDS) & in_term & (known_on <= until))
    utility = wanted.withColumn("key", F.col("patent_id").try_cast("long")).dropna(subset="key")
    # The face names the owner at grant, which is later than any record executed before it.
    early = F.col("kind").isin(*MOVES) & (F.col("executed_on") <= F.col("grant_date"))
    unassigned = patents.where(F.get("assignees", 0).isNull())
    marks = F.broadcast(unassigned.select("key", F.lit(True).alias("unassigned")))
    kept = utility.join(marks, "key", "left").where(~early | F.col("unassigned"))
    return kept.select(
        "key",
        F.unix_date(known_on).alias("day"),
        F.unix_date("executed_on").alias("executed"),
        "record_id",
        # Before the grant, the seller was not the owner whose sales are being counted.
        F.when(early, "employer_assignment").otherwise(F.col("kind")).alias("kind"),
    )

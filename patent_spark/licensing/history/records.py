"""The events that the history keeps, each with the owner after it and the size of its record."""

from datetime import date

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from patent_spark.licensing.history.layout import DEALS, TERM_DAYS
from patent_spark.records.columns import party_key


def recorded_entries(
    events: DataFrame, conveyances: DataFrame, parties: DataFrame, until: date
) -> DataFrame:
    """A row for each patent and record that was known by `until`, with the `day` it became so.

    `party` is the first of the new owners, or `NO_PARTY` where the owners stayed.
    """
    dealt = conveyances.where(F.col("kind").isin("assignment", *DEALS)).groupBy("record_id").count()
    entries = _kept_events(events, until).hint("shuffle_hash").join(dealt, "record_id", "left")
    return _as_on_faces(entries, parties).select(
        *("key", "day", "recorded_on", "executed_on", "record_id", "kind", "party"),
        # One deal of many patents is more than one event, but far less evidence than as many deals.
        (1 / F.sqrt("count")).alias("share"),
    )


def _kept_events(events: DataFrame, until: date) -> DataFrame:
    """Nothing counts before the grant, when the patent was not yet known to exist."""
    known_on, kind = F.greatest("recorded_on", "grant_date"), F.col("kind")
    in_term = F.datediff("recorded_on", "grant_date") < TERM_DAYS
    # Before the grant, the seller was not the owner whose sales are being counted.
    is_early_sale = (kind == "sale") & (F.col("executed_on") <= F.col("grant_date"))
    is_counted = kind.isin(*DEALS, "government_license") & ~is_early_sale
    wanted = events.where(
        (is_counted | F.col("owners").isNotNull()) & in_term & (known_on <= until)
    )
    return wanted.select(
        F.col("patent_id").try_cast("long").alias("key"),
        F.unix_date(known_on).alias("day"),
        *("recorded_on", "executed_on", "record_id"),
        F.when(is_early_sale, "employer_assignment").otherwise(kind).alias("kind"),
        party_key(F.get("owners", 0)).alias("party"),
    ).dropna(subset="key")


def _as_on_faces(entries: DataFrame, parties: DataFrame) -> DataFrame:
    """A spelling in a record stands for the name on a face, once some patent has shown that."""
    links = parties.dropna(subset="face_key").select(
        F.col("key").alias("party"),
        "face_key",
        *(F.unix_date(n).alias(n) for n in ("face_from", "face_until")),
    )
    day = F.col("day")
    holds = (F.col("face_from") <= day) & (
        F.col("face_until").isNull() | (day < F.col("face_until"))
    )
    linked = entries.join(F.broadcast(links.distinct()), "party", "left")
    return linked.withColumn("party", F.when(holds, F.col("face_key")).otherwise(F.col("party")))

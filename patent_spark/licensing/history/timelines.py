"""Each patent's records in the order in which they became known, with its owner after each."""

from collections.abc import Callable
from datetime import date

import numpy as np
import pyarrow as pa
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from patent_spark.licensing.history.features import subclass_keys
from patent_spark.licensing.history.layout import ENTRY_KINDS, RENAMINGS, TRANSFERS
from patent_spark.licensing.term import SEVENTEEN_YEARS
from patent_spark.records.parties import NO_PARTY, party_keys

TERM_DAYS = int(SEVENTEEN_YEARS.astype(int))  # for which a patent counts as held
MOVES = (*TRANSFERS, *RENAMINGS)


def timelines(
    patents: DataFrame, events: DataFrame, conveyances: DataFrame, until: date
) -> DataFrame:
    """A row for each grant, record and end of term up to `until`, with `owner` and `former`."""
    utility = patents.where("patent_type = 'utility'")
    entries = _term(utility).unionByName(
        _records(utility, events, conveyances), allowMissingColumns=True
    )
    so_far = Window.partitionBy("patent_id").orderBy("day", "phase", "executed", "record_id")
    so_far_rows = so_far.rowsBetween(Window.unboundedPreceding, Window.currentRow)
    # The face names the owner at grant, which is later than any record executed before it.
    can_move = (
        F.col("kind").isin(*MOVES)
        & (F.col("party") != NO_PARTY)
        & ((F.col("executed") > F.col("granted")) | (F.col("on_face") == NO_PARTY))
    )
    # An old deal that is recorded late does not undo a newer one.
    newest = F.max(F.when(can_move, F.col("executed"))).over(so_far_rows)
    moves = (F.col("phase") != 1) | (can_move & (F.col("executed") >= newest))
    known = entries.where(F.col("day") <= _day(F.lit(until))).withColumns(
        {
            "subclass": F.first("subclass").over(so_far_rows),
            "on_face": F.first("party").over(so_far_rows),
        }
    )
    owned = known.where(F.col("subclass").isNotNull()).withColumn("moves", moves)
    owned = owned.withColumn(
        "owner", F.last(F.when(F.col("moves"), F.col("party")), True).over(so_far_rows)
    )
    former = F.lag("owner", 1, NO_PARTY).over(so_far).alias("former")
    step = F.row_number().over(so_far).alias("step")
    return owned.select("patent_id", step, "day", "kind", "share", "subclass", "owner", former)


def _term(patents: DataFrame) -> DataFrame:
    granted = _day(F.col("grant_date"))
    described = patents.select(
        "patent_id",
        granted.alias("granted"),
        _key(party_keys, F.get("assignees", 0)).alias("owner"),
        _key(subclass_keys, F.get("cpc", 0)).alias("subclass"),
    )
    ends = f"""inline(array(
        named_struct('phase', 0, 'kind', 'grant', 'day', granted, 'party', owner),
        named_struct('phase', 2, 'kind', 'end', 'day', granted + {TERM_DAYS}, 'party', {NO_PARTY}L)
    ))"""
    return described.selectExpr("patent_id", "granted", "subclass", ends)


def _records(patents: DataFrame, events: DataFrame, conveyances: DataFrame) -> DataFrame:
    """Nothing counts before the grant, when the patent was not yet known to exist."""
    early = F.col("executed_on") <= F.col("grant_date")
    wanted = events.where(F.col("kind").isin(*ENTRY_KINDS)).where(
        F.datediff("recorded_on", "grant_date") < TERM_DAYS
    )
    is_move = F.col("kind").isin(*MOVES)
    unassigned = patents.where(F.get("assignees", 0).isNull()).select("patent_id")
    early_moves = wanted.where(is_move & early).join(unassigned, "patent_id", "left_semi")
    # Before the grant, the seller was not the owner whose sales are being counted.
    early_moves = early_moves.withColumn("kind", F.lit("employer_assignment"))
    # A record's rows differ only in their property.
    records = (
        conveyances.where(F.col("kind").isin("assignment", *ENTRY_KINDS))
        .groupBy("record_id")
        .agg(F.first(F.get("assignees", 0)).alias("name"), F.count("*").alias("properties"))
    )
    kept = wanted.where(~(is_move & early)).unionByName(early_moves)
    return kept.join(records, "record_id", "inner").select(
        "patent_id",
        _day(F.col("grant_date")).alias("granted"),
        F.lit(1).alias("phase"),
        "kind",
        _day(F.greatest("recorded_on", "grant_date")).alias("day"),
        _key(party_keys, F.when(is_move, F.col("name"))).alias("party"),
        # One deal of many patents is more than one event, but far less evidence than as many deals.
        (1 / F.sqrt("properties")).alias("share"),
        _day(F.col("executed_on")).alias("executed"),
        "record_id",
    )


def _day(dates: Column) -> Column:
    return F.unix_date(dates)


def _key(keys_of: Callable[[pa.Array], np.ndarray], names: Column) -> Column:
    def keys(batch: pa.Array) -> pa.Array:
        return pa.array(keys_of(batch))

    return F.arrow_udf(keys, "long")(names)  # type: ignore[call-overload]

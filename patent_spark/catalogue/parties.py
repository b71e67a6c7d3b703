"""The directory of parties, from every name on a patent's face or in a record."""

from pathlib import Path

import numpy as np
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from patent_spark.licensing.history.store import History, Renamings
from patent_spark.platform.arrays import positions_in
from patent_spark.platform.mapped import load_arrays
from patent_spark.records.columns import is_lender_or_agency, party_key
from patent_spark.records.parties import NO_PARTY

RENAMINGS_IN_A_ROW = 8
GRANTEE = "grantee"  # the role of a name on a patent's face; in a record it is the record's kind


def all_parties(patents: DataFrame, conveyances: DataFrame) -> DataFrame:
    """A row a party, by `key`. It goes by its commonest name on patents, or else in records."""
    on_faces = patents.select("assignees", F.lit(GRANTEE).alias("role"))
    in_records = conveyances.select("assignees", F.col("kind").alias("role"))
    mentions = on_faces.unionByName(in_records).select(F.explode("assignees").alias("name"), "role")
    counted = mentions.dropna(subset="name").groupBy("name", "role").count()
    spellings = counted.withColumns(
        {"key": party_key(F.col("name")), "barred": is_lender_or_agency(F.col("name"))}
    )

    def times_as(role: str) -> F.Column:
        return F.sum(F.when(F.col("role") == role, F.col("count")).otherwise(0))

    preference = F.struct(F.col("role") != GRANTEE, -F.col("count"), "name")
    # A firm that took one pledge from a customer is no lender.
    lends = times_as("security_interest") > times_as(GRANTEE)
    may_license = ~F.max("barred") & ~lends & (F.col("key") != NO_PARTY)
    return spellings.groupBy("key").agg(
        F.min_by("name", preference).alias("name"), may_license.alias("may_license")
    )


def successors(keys: np.ndarray, history_folder: Path) -> np.ndarray:
    """A party has become another if renaming took more patents there than it still has."""
    history = History.load(history_folder)
    moves = load_arrays(Renamings, history_folder / Renamings.FOLDER)
    held = history.totals_on(moves.former, np.full(len(moves.former), history.until))[:, 0]
    clear = np.flatnonzero(moves.patents > held)
    clear = clear[np.argsort(moves.patents[clear], kind="stable")]  # the commonest is written last
    successor = np.arange(len(keys), dtype=np.int32)
    successor[positions_in(keys, moves.former[clear])] = positions_in(keys, moves.owner[clear])
    latest = successor
    for _ in range(RENAMINGS_IN_A_ROW):
        latest = successor[latest]
    return np.asarray(latest)

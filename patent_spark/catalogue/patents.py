"""What the catalogue derives for each patent: the parties that own it, and those that cite it."""

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from patent_spark.catalogue.columns import LEGAL_STATUS
from patent_spark.licensing.history.store import History
from patent_spark.platform.arrays import list_items, positions_in
from patent_spark.platform.ragged import spread
from patent_spark.records.arrays import as_lists, distinct_lists
from patent_spark.records.parties import party_keys


def citers(patents: pa.Table, history: History) -> pa.Array:
    """For each patent, the first assignee of every patent that cites it."""
    cited, places = spread(history.citing_starts, history.rows_of(np.asarray(patents["key"])))
    return as_lists(cited, pa.array(history.first_owner[history.citing_rows[places]]), len(patents))


def listing(patents: DataFrame, status: DataFrame, parties: DataFrame) -> DataFrame:
    """A narrow row a patent, with what shortlists are filtered by. `owners` are parties' keys."""
    known = parties.select("key", "party_key").distinct().toArrow().sort_by("key")
    shared = parties.sparkSession.sparkContext.broadcast([c.to_numpy() for c in known.columns])

    def as_parties(names: pa.Array) -> pa.Array:
        (keys, party), (patent, owners) = shared.value, list_items(names)
        places = positions_in(keys, party_keys(owners))
        return distinct_lists(patent[places >= 0], pa.array(party[places[places >= 0]]), len(names))

    subclass = F.substring(F.get("cpc", 0), 1, 4).alias("subclass")
    faces = patents.select("patent_id", "patent_type", "is_own", "grant_date", subclass)
    owners = F.arrow_udf(as_parties, "array<long>")("owners")  # type: ignore[call-overload]
    lives = status.select("patent_id", *LEGAL_STATUS, owners.alias("owners"))
    return faces.hint("shuffle_hash").join(lives, "patent_id", "inner")

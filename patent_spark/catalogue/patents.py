"""What the catalogue derives for each patent: its subclass, its owner today, and who cites it."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from patent_spark.licensing.history.stage import worker_history
from patent_spark.licensing.history.store import History
from patent_spark.licensing.term import expiry_dates
from patent_spark.platform.arrays import first_items
from patent_spark.platform.ragged import spread
from patent_spark.records.arrays import as_lists, null_unless
from patent_spark.records.parties import NO_PARTY, party_keys

DATES = ("filing_date", "grant_date")
LISTING = (
    "patent_id string, patent_type string, grant_date date, subclass string, owner long, "
    "expires_on date"
)


def subclass_and_owner(patents: pa.Table | pa.RecordBatch, history: History) -> dict[str, pa.Array]:
    """The history follows only utility patents. Any other stays with its first assignee."""
    rows = history.rows_of(np.asarray(patents["key"]))
    followed, owner = rows >= 0, np.zeros(len(rows), np.int64)
    owner[followed] = history.owners_on(rows[followed], np.full(followed.sum(), history.until))
    owner[~followed] = party_keys(first_items(patents["assignees"].filter(~followed)))
    return {
        "subclass": pc.utf8_slice_codeunits(first_items(patents["cpc"]), 0, 4),
        "owner": null_unless(pa.array(owner), owner != NO_PARTY),
    }


def citers(patents: pa.Table, history: History) -> pa.Array:
    """For each patent, the first assignee of every patent that cites it."""
    cited, places = spread(history.citing_starts, history.rows_of(np.asarray(patents["key"])))
    return as_lists(cited, pa.array(history.first_owner[history.citing_rows[places]]), len(patents))


def listing(patents: DataFrame, history: Path) -> DataFrame:
    """A narrow row a patent, with what shortlists are filtered by."""

    def describe(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            dates = (np.asarray(batch[name], "datetime64[D]") for name in DATES)
            own = {name: batch[name] for name in ("patent_id", "patent_type", "grant_date")}
            derived = subclass_and_owner(batch, worker_history(history))
            yield pa.record_batch(own | derived | {"expires_on": expiry_dates(*dates)})

    firsts = (F.slice(name, 1, 1).alias(name) for name in ("assignees", "cpc"))
    rows = patents.select("key", "patent_id", "patent_type", *DATES, *firsts)
    return rows.mapInArrow(describe, LISTING)

"""How long ago each word of an application first appeared in the corpus.

Only earlier filings count, even for whether a word is rare. So adding later applications to a
corpus changes no earlier application's values.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from patent_spark.patentability.names import WINDOW_MONTHS, WINDOWS, WORD_AGE
from patent_spark.platform.arrays import combine_chunks
from patent_spark.platform.files import write_bytes
from patent_spark.text.words import Bag

MONTH_DAYS = 365.25 / 12
NEVER = np.iinfo(np.int32).max


def word_ages_file(workspace_root: Path, recipe: str) -> Path:
    """Where the word ages of one version of `application_features` are kept."""
    return workspace_root / "patentability" / f"word-ages-{recipe}.parquet"


def as_days(dates: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """Days since 1970, and NaN for no date."""
    return np.asarray(combine_chunks(dates).cast(pa.int32()).cast(pa.float64()).fill_null(np.nan))


def earliest_uses(bag: Bag, days: np.ndarray, most: int) -> pa.RecordBatch:
    """The `word` and `day` of each word's first `most` uses among these rows."""
    dated = np.argsort(days, kind="stable")[: np.isfinite(days).sum()]
    uses = bag.counts[dated].tocsc()  # lists each word's rows in order
    words = np.repeat(np.arange(len(bag.names)), np.diff(uses.indptr))
    early = np.arange(len(words)) - uses.indptr[words] < most
    day = days[dated][uses.indices[early]].astype(np.int32)
    return pa.record_batch({"word": bag.names.take(words[early]), "day": day})


@dataclass(frozen=True)
class WordAges:
    """Each `word` with its `first_day`, and the day by which it was no longer rare."""

    table: pa.Table

    def save(self, path: Path) -> None:
        """Write the table as Parquet."""
        content = pa.BufferOutputStream()
        pq.write_table(self.table, content)
        write_bytes(path, content.getvalue().to_pybytes())

    def histograms(self, bag: Bag, days: np.ndarray) -> dict[str, pa.Array]:
        """The share of a row's distinct words that have each age in months, averaged by window."""
        known = pc.index_in(bag.names, combine_chunks(self.table["word"]))
        first, common_after = (
            np.asarray(combine_chunks(self.table[name]).take(known).fill_null(NEVER))[
                bag.counts.indices
            ]
            for name in ("first_day", "common_after")
        )
        sizes = np.diff(bag.counts.indptr)
        rows = np.repeat(np.arange(len(days)), sizes)
        aged = common_after < days[rows]
        rows, months = rows[aged], (days[rows[aged]] - first[aged]) // MONTH_DAYS
        windows = np.minimum(months // WINDOW_MONTHS, WINDOWS - 1).astype(np.int64)
        counts = np.bincount(rows * WINDOWS + windows, minlength=len(days) * WINDOWS)
        shares = counts.reshape(-1, WINDOWS) / np.maximum(sizes, 1)[:, None] / WINDOW_MONTHS
        missing = np.isnan(days) | (sizes == 0)
        return {
            name: pa.array(shares[:, window].astype(np.float32), mask=missing)
            for window, name in enumerate(WORD_AGE)
        }

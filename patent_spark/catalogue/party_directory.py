"""The catalogue's parties, held in memory, since one patent's candidates concern hundreds."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from patent_spark.platform.arrays import combine_chunks, positions_in


@dataclass(frozen=True)
class PartyDirectory:
    """One value a party. A party's row is its place in `keys`, and row -1 stands for nobody."""

    keys: np.ndarray  # ascending; see `party_keys`
    names: pa.Array
    successor: np.ndarray  # the row of who it is today: its own, unless it merged or was renamed
    may_license: np.ndarray  # no lender and no federal agency

    @classmethod
    def of(cls, rows: pa.Table) -> Self:
        """From the columns `key`, `name`, `successor` and `may_license`, in order of key."""
        keys, names, successors, may_license = map(combine_chunks, rows.columns)
        successor = positions_in(keys.to_numpy(), successors.to_numpy())
        return cls(keys.to_numpy(), names, successor, np.asarray(may_license))

    def rows_of(self, keys: pa.Array | pa.ChunkedArray) -> np.ndarray:
        return positions_in(self.keys, keys.fill_null(-1).to_numpy())

    def named(self, rows: np.ndarray) -> pa.Array:
        return self.names.take(pa.array(rows, mask=rows < 0))

"""The catalogue's parties, held in memory, since one patent's candidates concern hundreds."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from patent_spark.platform.arrays import combine_chunks, positions_in
from patent_spark.records.arrays import value_codes
from patent_spark.records.parties import party_keys

COLUMNS = "key, name, party_key, may_license, group_key, coalesce(brand_key, party_key)"


@dataclass(frozen=True)
class PartyDirectory:
    """One value for each key of a name. A row is a place in `keys`, and -1 stands for nobody."""

    keys: np.ndarray  # ascending; see `party_keys`
    names: pa.Array
    party: np.ndarray  # the row of who it is today, in whatever spelling or former name
    may_license: np.ndarray  # no lender, government or receiver
    group: np.ndarray  # equal for the members of a group, and below the number of rows
    brand: np.ndarray  # likewise for those that share a brand

    @classmethod
    def of(cls, rows: pa.Table) -> Self:
        """From the `COLUMNS`, in order of key."""
        keys, names, parties, may_license, groups, brands = map(combine_chunks, rows.columns)
        party = positions_in(keys.to_numpy(), parties.to_numpy())
        return cls(
            keys.to_numpy(),
            names,
            party,
            np.asarray(may_license),
            value_codes(groups),
            value_codes(brands),
        )

    def rows_of(self, keys: pa.Array | pa.ChunkedArray) -> np.ndarray:
        return positions_in(self.keys, keys.fill_null(-1).to_numpy())

    def named(self, rows: np.ndarray) -> pa.Array:
        return self.names.take(pa.array(rows, mask=rows < 0))

    def party_named(self, name: str) -> int:
        """The key of the party with this name or former name in any spelling, or -1."""
        (row,) = positions_in(self.keys, party_keys(pa.array([name])))
        return int(self.keys[self.party[row]]) if row >= 0 else -1

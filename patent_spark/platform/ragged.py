"""A list of numbers for each row, in two flat arrays."""

from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass(frozen=True)
class Ragged:
    """Row r holds `items[starts[r]:starts[r + 1]]`."""

    starts: np.ndarray
    items: np.ndarray

    @classmethod
    def of(cls, rows: np.ndarray, items: np.ndarray, count: int) -> Self:
        """Each of `count` rows gets its distinct items in ascending order. -1 is in no pair."""
        from scipy import sparse  # which a reader need not wait for

        known = (rows >= 0) & (items >= 0)
        shape = (count, int(items.max(initial=0)) + 1)
        pairs = (rows[known].astype(np.int32), items[known].astype(np.int32))
        matrix = sparse.csr_array((np.ones(len(pairs[0]), bool), pairs), shape=shape)
        return cls(matrix.indptr, matrix.indices)

    def take(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For all items of `rows`: the place in `rows` of each one's row, and the item."""
        owners, places = spread(self.starts, rows)
        return owners, self.items[places]


def spread(starts: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As `Ragged.take`, but with each item's place. Row -1 has no items."""
    first = starts[rows]
    counts = np.where(rows >= 0, starts[rows + 1] - first, 0)
    owners = np.repeat(np.arange(len(rows)), counts)
    return owners, np.arange(len(owners)) + np.repeat(first - (np.cumsum(counts) - counts), counts)


def places_in_group(groups: np.ndarray) -> np.ndarray:
    """0, 1, 2, ... anew for each run of equal values in an ascending array."""
    return np.arange(len(groups)) - np.searchsorted(groups, groups)

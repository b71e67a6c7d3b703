"""Lists of varying length that are kept in flat arrays."""

import numpy as np


def spread(starts: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For every item of these rows: the place of its row in `rows`, and its own place.

    Row r has the items from `starts[r]` up to `starts[r + 1]`, and row -1 has none. With `starts`
    of [0, 2, 2, 5], the rows [2, 0] give the places [0, 0, 0, 1, 1] and the items [2, 3, 4, 0, 1].
    """
    first = starts[rows]
    counts = np.where(rows >= 0, starts[rows + 1] - first, 0)
    owners = np.repeat(np.arange(len(rows)), counts)
    return owners, np.arange(len(owners)) + np.repeat(first - (np.cumsum(counts) - counts), counts)


def places_in_group(groups: np.ndarray) -> np.ndarray:
    """0, 1, 2, ... anew for each run of equal values in an ascending array."""
    return np.arange(len(groups)) - np.searchsorted(groups, groups)

"""Recall@K for one sample or for many resamples at once.

The top K% is exactly K% of the rows. Rows that tie across its edge share the places left, which
is the mean over all their orders: equal scores give K%, however the rows are sorted.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse


class Ranking:
    """One score, sorted once. A resample is then just how often it draws each unit.

    `positives` is (outcomes, rows), one mask for each horizon that this score ranks. `unit` says
    which unit each row belongs to: itself by default, or its assignee.
    """

    def __init__(
        self, score: np.ndarray, positives: np.ndarray, unit: np.ndarray | None = None
    ) -> None:
        unit = np.arange(len(score)) if unit is None else unit
        units = int(unit.max()) + 1
        # Only the scores of positives matter. Segment 2j + 1 ties with the j-th highest of those,
        # and segment 2j lies between it and the one before.
        hits = np.flatnonzero(positives.any(axis=0))
        levels, level = np.unique(-score[hits], return_inverse=True)
        above = np.searchsorted(levels, -score)
        segment = 2 * above + (np.r_[levels, np.nan][above] == -score)
        self._segments = _tally(segment, unit, (2 * len(levels) + 1, units)).tocsc()
        self._positives = [
            _tally(level[mask[hits]], unit[mask], (len(levels), units)).tocsr()
            for mask in positives
        ]

    def recall(self, percents: Sequence[float], draws: np.ndarray | None = None) -> np.ndarray:
        """(outcomes, percents, resamples) for `draws` (units, resamples); NaN if no positive."""
        if draws is None:
            draws = np.ones((self._segments.shape[1], 1), np.int32)
        rows_through = np.cumsum(self._segments @ draws, axis=0)
        before, through = rows_through[:-1:2], rows_through[1::2]
        budgets = np.outer(percents, rows_through[-1]) / 100
        resample = np.arange(draws.shape[1])
        # The first level that does not fit whole, and the share of it that does.
        edge = np.array(
            [np.searchsorted(through[:, r], budgets[:, r], "right") for r in resample]
        ).T
        pad = np.zeros((1, len(resample)), np.int32)
        start, stop = (np.vstack([ends, pad])[edge, resample] for ends in (before, through))
        share = np.clip((budgets - start) / np.maximum(stop - start, 1), 0, 1)
        recalls = []
        for positives in self._positives:
            found = np.cumsum(np.vstack([pad, positives @ draws, pad]), axis=0)
            whole, with_edge = found[edge, resample], found[edge + 1, resample]
            with np.errstate(invalid="ignore"):
                recalls.append((whole + share * (with_edge - whole)) / found[-1])
        return np.array(recalls)


def recall_at(score: np.ndarray, positive: np.ndarray, percent: float) -> float | None:
    """The share of the positives among the top `percent` of the rows; None if there is none."""
    if not positive.any():
        return None
    return float(Ranking(score, positive[None]).recall([percent])[0, 0, 0])


def _tally(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sparse.coo_array:
    return sparse.coo_array((np.ones(len(rows), np.int32), (rows, columns)), shape=shape)

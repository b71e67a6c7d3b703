"""Recall@K for one sample or for many resamples at once.

The top K% is exactly K% of the rows. Rows that tie across its edge share the places left, which
is the mean over all their orders: equal scores give K%, however the rows are sorted.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

# Summing in 16 bits is three times as fast. So many rows, each drawn under 256 times, fit in them.
PIECE_ROWS = 256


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
        order = np.argsort(-score)
        # Only the scores of positives matter: each such level, and the rows that tie with it.
        hits = np.flatnonzero(positives.any(axis=0))
        levels, level = np.unique(-score[hits], return_inverse=True)
        ranked = -score[order]
        ties = np.array([np.searchsorted(ranked, levels, side) for side in ("left", "right")])
        # The order is cut at both ends of each level. Piece j ends at cut j, so the first is empty.
        cuts = np.union1d(ties, [*range(0, len(score), PIECE_ROWS), len(score)])
        piece = np.empty(len(score), np.int32)
        piece[order] = np.repeat(np.arange(len(cuts)), np.diff(cuts, prepend=0))
        self._ties = np.searchsorted(cuts, ties)
        self._pieces = _tally(piece, unit, (len(cuts), units), np.uint16).tocsc()
        self._hit_units = unit[hits]
        self._positives = [
            _tally(level[own], np.flatnonzero(own), (len(levels), len(hits)), np.int32).tocsr()
            for own in positives[:, hits]
        ]

    def recall(self, percents: Sequence[float], draws: np.ndarray | None = None) -> np.ndarray:
        """(outcomes, percents, resamples) for `draws` (units, resamples); NaN if no positive."""
        if draws is None:
            draws = np.ones((self._pieces.shape[1], 1), np.uint16)
        rows_through = np.cumsum(self._pieces @ draws, axis=0, dtype=np.int32)
        through = rows_through.take(self._ties[1], axis=0)
        budgets = np.outer(percents, rows_through[-1]) / 100
        resample = np.arange(draws.shape[1])
        # The first level that does not fit whole, and the share of it that does.
        edge = np.array(
            [np.searchsorted(through[:, r], budgets[:, r], "right") for r in resample]
        ).T
        pad = np.zeros((1, len(resample)), np.int32)
        start, stop = rows_through[np.pad(self._ties, [(0, 0), (0, 1)])[:, edge], resample]
        share = np.clip((budgets - start) / np.maximum(stop - start, 1), 0, 1)
        recalls, of_hits = [], draws.take(self._hit_units, axis=0)
        for positives in self._positives:
            found = np.cumsum(np.vstack([pad, positives @ of_hits, pad]), axis=0, dtype=np.int32)
            whole, with_edge = found[edge, resample], found[edge + 1, resample]
            with np.errstate(invalid="ignore"):
                recalls.append((whole + share * (with_edge - whole)) / found[-1])
        return np.array(recalls)


def recall_at(score: np.ndarray, positive: np.ndarray, percent: float) -> float | None:
    """The share of the positives among the top `percent` of the rows; None if there is none."""
    if not positive.any():
        return None
    return float(Ranking(score, positive[None]).recall([percent])[0, 0, 0])


def _tally(
    rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int], kind: type
) -> sparse.coo_array:
    places = (rows.astype(np.int32), columns.astype(np.int32))
    return sparse.coo_array((np.ones(len(rows), kind), places), shape=shape)

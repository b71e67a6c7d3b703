"""The area under the ROC curve, with DeLong's standard error."""

from dataclasses import dataclass

import numpy as np

Z = 1.959964  # 95%


@dataclass(frozen=True)
class Estimate:
    """A value, and each row's first-order influence on it. Differences are thereby paired."""

    value: float
    influence: np.ndarray

    def __sub__(self, other: Estimate) -> Estimate:
        return Estimate(self.value - other.value, self.influence - other.influence)

    def interval(self, clusters: np.ndarray | None = None) -> tuple[float, float]:
        """95%. Rows with the same number in `clusters` need not be independent."""
        sums = self.influence if clusters is None else np.bincount(clusters, self.influence)
        reach = Z * float(np.sqrt(sums @ sums))
        return self.value - reach, self.value + reach


def auc(scores: np.ndarray, positive: np.ndarray, folds: np.ndarray) -> Estimate | None:
    """The mean of the folds' AUCs, weighted by their rows; a tie counts as half.

    Pooling folds would compare the scores of different models. A row with a NaN score and a fold
    with one outcome are left out. None if nothing remains.
    """
    total, rows, influence = 0.0, 0, np.zeros(len(scores))
    scored = np.flatnonzero(np.isfinite(scores))
    scored = scored[np.argsort(folds[scored], kind="stable")]
    for own in np.split(scored, np.flatnonzero(np.diff(folds[scored])) + 1):
        ones, zeros = own[positive[own]], own[~positive[own]]
        if not (len(ones) and len(zeros)):
            continue
        above = _share_below(scores[ones], scores[zeros])
        below = 1 - _share_below(scores[zeros], scores[ones])
        size, area = len(ones) + len(zeros), above.mean()
        influence[ones] = size * (above - area) / len(ones)
        influence[zeros] = size * (below - area) / len(zeros)
        total, rows = total + size * area, rows + size
    return Estimate(total / rows, influence / rows) if rows else None


def _share_below(values: np.ndarray, others: np.ndarray) -> np.ndarray:
    ordered = np.sort(others)
    return (ordered.searchsorted(values) + ordered.searchsorted(values, "right")) / (
        2 * len(others)
    )

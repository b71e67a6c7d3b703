"""The paired bootstrap: every score sees the same resamples."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from training.metrics.recall import Ranking

RESAMPLES_AT_ONCE = 32


def bootstrap_recall(
    scores: Mapping[str, np.ndarray],
    positives: np.ndarray,
    percents: Sequence[float],
    resamples: int,
    seed: int,
    unit: np.ndarray | None = None,
) -> dict[str, np.ndarray]:
    """Recall of shape (horizons, percents, resamples) for each name.

    Scores and `positives` are (horizons, rows). Resample b is the b-th call of
    `default_rng(seed).integers(0, n, n)` over the n rows, or over the n values of `unit`.
    """
    units = positives.shape[1] if unit is None else int(unit.max()) + 1

    def recalls(draws: np.ndarray) -> dict[str, np.ndarray]:
        by_unit = draws.T.astype(np.uint16, order="C")
        return {
            name: np.concatenate([ranking.recall(percents, by_unit) for ranking in own])
            for name, own in rankings.items()
        }

    # Drawing is one sequence, so it stays on this thread while others count.
    with ThreadPoolExecutor(2) as pool:
        ranked = pool.map(partial(_rankings, positives=positives, unit=unit), scores.values())
        rankings, pending = dict(zip(scores, ranked, strict=True)), []
        for draws in _draws(units, resamples, seed):
            pending.append(pool.submit(recalls, draws))
            if len(pending) > 2:
                pending[-3].result()
        parts = [future.result() for future in pending]
    return {name: np.concatenate([part[name] for part in parts], axis=2) for name in scores}


def percentile_interval(values: np.ndarray) -> list[float] | None:
    """The central 95% of the resamples in which the metric exists."""
    defined = values[~np.isnan(values)]
    return np.percentile(defined, [2.5, 97.5]).tolist() if len(defined) else None


def paired_p_value(differences: np.ndarray, observed: float) -> float:
    """Two-sided: the share of differences, recentred at zero, at least as far out as `observed`."""
    defined = differences[~np.isnan(differences)]
    extreme = np.abs(defined - defined.mean()) >= abs(observed)
    return max(float(extreme.mean()), 1 / len(defined))


def _rankings(score: np.ndarray, positives: np.ndarray, unit: np.ndarray | None) -> list[Ranking]:
    """One for all horizons where they share an order, as under proportional hazards."""
    order = np.argsort(score[0])
    steps = [np.sign(np.diff(own[order])).astype(np.int8) for own in score]
    if all(np.array_equal(own, steps[0]) for own in steps[1:]):
        return [Ranking(score[0], positives, unit)]
    return [Ranking(own, mask[None], unit) for own, mask in zip(score, positives, strict=True)]


def _draws(units: int, resamples: int, seed: int) -> Iterator[np.ndarray]:
    rng = np.random.default_rng(seed)
    for done in range(0, resamples, RESAMPLES_AT_ONCE):
        draws = np.zeros((min(RESAMPLES_AT_ONCE, resamples - done), units), np.uint8)
        for counts in draws:  # the chance of drawing a unit 256 times is under 1e-500
            np.add.at(counts, rng.integers(0, units, units), np.uint8(1))
        yield draws

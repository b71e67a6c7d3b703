"""Bins with round edges, and means with their intervals."""

import math
from typing import Any

import numpy as np

BINS = 16
LOG_BINS_A_DECADE = 6


def round_step(rough: float) -> float:
    """The next of 1, 2, 5, 10, 20 and so on, which go down below 1 as well."""
    power = 10.0 ** math.floor(math.log10(rough))
    return next(power * size for size in (1, 2, 5, 10) if power * size >= rough * (1 - 1e-9))


def even_edges(values: np.ndarray) -> np.ndarray:
    """They span all but the highest hundredth. Small whole numbers get a bin each."""
    low, high = float(values.min()), float(np.quantile(values, 0.99, method="higher"))
    step = round_step((high - low) / BINS or 1)
    if step <= 1 and (values == values.round()).all():
        return np.arange(low, max(high, low + 1) + 2) - 0.5
    return step * np.arange(math.floor(low / step), math.floor(high / step) + 2)


def log_edges(values: np.ndarray) -> np.ndarray:
    """For probabilities that run from a hundredth of a percent to a half."""
    ends = np.log10(np.quantile(values, [0.001, 0.999]).clip(1e-6, 1))
    high = math.ceil(ends[1] * LOG_BINS_A_DECADE)
    low = min(math.floor(ends[0] * LOG_BINS_A_DECADE), high - LOG_BINS_A_DECADE)
    return np.asarray(10 ** (np.arange(low, high + 1) / LOG_BINS_A_DECADE))


def distribution(values: np.ndarray, edges: np.ndarray) -> dict[str, Any]:
    """What lies beyond the edges counts in the first or the last bin."""
    values = values.astype(float)
    counts = np.histogram(values.clip(edges[0], edges[-1]), edges)[0]
    return {
        "count": len(values),
        "mean": float(values.mean()) if len(values) else None,
        "median": float(np.median(values)) if len(values) else None,
        "shares": (counts / max(len(values), 1)).tolist(),
    }


def mean_interval(*samples: np.ndarray) -> list[float] | None:
    """The 95% interval of one mean (Student), or of the first less the second (Welch)."""
    from scipy.special import stdtrit

    counts = np.array([len(sample) for sample in samples])
    if counts.min() < 2:
        return None
    first, *other = (sample.mean(dtype=float) for sample in samples)
    variances = np.array([sample.var(ddof=1, dtype=float) for sample in samples]) / counts
    reach = 0.0
    if variance := variances.sum():
        reach = math.sqrt(variance) * stdtrit(
            variance**2 / (variances**2 / (counts - 1)).sum(), 0.975
        )
    centre = first - sum(other)
    return [max(float(centre - reach), -len(other)), min(float(centre + reach), 1)]

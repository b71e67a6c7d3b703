"""Kaplan-Meier curves, and the metrics that weigh rows by their chance of being observed.

Durations are whole days. On a day with both, events come before censoring, as in scikit-survival.
"""

import numpy as np

MIN_FOLLOWED_SHARE = 0.05


def kaplan_meier(event: np.ndarray, duration: np.ndarray, days: int) -> np.ndarray:
    """The chance of no event up to and including each day from 0 to `days`."""
    at_risk, events, _ = _daily_counts(event, duration, days)
    return np.cumprod(1 - events / np.maximum(at_risk, 1))


def still_observed(event: np.ndarray, duration: np.ndarray, days: int) -> np.ndarray:
    """The chance of not being censored up to and including each day from 0 to `days`."""
    at_risk, events, censored = _daily_counts(event, duration, days)
    return np.cumprod(1 - censored / np.maximum(at_risk - events, 1))


def is_observed(event: np.ndarray, duration: np.ndarray, horizon: int) -> bool:
    """Whether enough rows were followed past `horizon` to say what happened by then."""
    followed = still_observed(event, duration, horizon)[horizon]
    return bool((duration > horizon).any() and followed >= MIN_FOLLOWED_SHARE)


def dynamic_auc(
    event: np.ndarray, duration: np.ndarray, risk: np.ndarray, horizon: int
) -> float | None:
    """The cumulative/dynamic AUC (Uno et al., 2007). Equal risks count a half."""
    cases, controls = event & (duration <= horizon), np.sort(risk[duration > horizon])
    if not cases.any() or not len(controls):
        return None
    weights = 1 / still_observed(event, duration, horizon)[duration[cases]]
    beaten = sum(np.searchsorted(controls, risk[cases], side) for side in ("left", "right"))
    return float(np.average(beaten, weights=weights) / 2 / len(controls))


def brier_score(
    event: np.ndarray, duration: np.ndarray, probability: np.ndarray, horizon: int
) -> float:
    """The mean squared error of the probability of the event by `horizon` (Graf et al., 1999)."""
    observed = still_observed(event, duration, horizon)
    cases = event & (duration <= horizon)
    missed = ((1 - probability[cases]) ** 2 / observed[duration[cases]]).sum()
    false_alarms = (probability[duration > horizon] ** 2).sum() / observed[horizon]
    return float((missed + false_alarms) / len(event))


def calibration_by_decile(
    event: np.ndarray, duration: np.ndarray, probability: np.ndarray, horizon: int
) -> list[dict[str, float]]:
    """For each tenth of the rows by probability: its mean, and the Kaplan-Meier event share."""
    tenths = np.array_split(np.argsort(probability, kind="stable"), min(10, len(event)))
    return [
        {
            "predicted": float(probability[rows].mean()),
            "observed": float(1 - kaplan_meier(event[rows], duration[rows], horizon)[horizon]),
        }
        for rows in tenths
    ]


def _daily_counts(event: np.ndarray, duration: np.ndarray, days: int) -> tuple[np.ndarray, ...]:
    clipped = np.minimum(duration, days + 1)
    leaving = np.bincount(clipped, minlength=days + 2)
    events = np.bincount(clipped[event], minlength=days + 2)
    at_risk = np.cumsum(leaving[::-1])[::-1]
    return at_risk[:-1], events[:-1], (leaving - events)[:-1]

"""Cox's partial likelihood and Breslow's baseline, exactly, from sums per day.

Durations are whole days, so each worker sums its own rows by day, and one small allreduce gives
every risk set. A row censored on a day is in that day's risk set.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from training.distributed.process_group import ProcessGroup
from training.licensing.data import Labels

MAX_LOG_RISK = 300.0  # a line search may overshoot; float64 overflows at 709
MAX_SEGMENTS = 200
MIN_SEGMENT_EVENTS = 5
TAIL_SHARE = 0.05  # of the events: the last ones, whose rate continues beyond the data


@dataclass(frozen=True)
class PartialLikelihood:
    """The negative log partial likelihood of all workers' rows, and its gradient for one's own."""

    loss: float
    events: int
    gradient: np.ndarray


def partial_likelihood(
    log_risk: np.ndarray,
    labels: Labels,
    process_group: ProcessGroup,
    days: int,
    ties: str = "breslow",
) -> PartialLikelihood:
    """For `log_risk` (rows,), where a higher value means an earlier event and durations < `days`.

    Ties follow Breslow (1974) or Efron (1977). Events have weight 1. With no event the loss is 0.
    """
    event, day = labels.event, labels.duration_days
    risk = labels.weight * np.exp(np.clip(log_risk, -MAX_LOG_RISK, MAX_LOG_RISK))
    own = [np.bincount(day, risk, days), np.bincount(day[event], minlength=days)]
    if ties == "efron":
        own.append(np.bincount(day[event], risk[event], days))
    sums = process_group.sum_array(np.concatenate([*own, [log_risk[event].sum()]]))
    leaving, counts, *tied_risk = sums[:-1].reshape(len(own), days)

    event_days = np.repeat(np.arange(days), counts.astype(int))  # one entry an event
    denominators = np.cumsum(leaving[::-1])[::-1][event_days]
    relief: Any = 0.0
    if tied_risk:
        place = np.arange(len(event_days)) - np.searchsorted(event_days, event_days)
        gone = place / counts[event_days]
        denominators = denominators - gone * tied_risk[0][event_days]
        relief = event * np.bincount(event_days, gone / denominators, days)[day]
    hazard = np.cumsum(np.bincount(event_days, 1 / denominators, days))[day]
    loss = np.log(denominators).sum() - sums[-1]
    return PartialLikelihood(float(loss), len(event_days), risk * (hazard - relief) - event)


def breslow_baseline(log_risk: np.ndarray, labels: Labels) -> tuple[list[int], list[float], float]:
    """Breslow's cumulative hazard at knots that are a few events apart, and its rate after them.

    As a step function it would give probability 0 to any span in which no training event fell.
    """
    day = labels.duration_days
    at_risk = np.cumsum(np.bincount(day, labels.weight * np.exp(log_risk))[::-1])[::-1]
    counts = np.bincount(day[labels.event], minlength=len(at_risk))
    cumulative = np.cumsum(counts / at_risk)
    knots = baseline_knots(labels)
    after = knots[-1] + 1
    tail_rate = counts[after:].sum() / at_risk[after:].sum()
    return knots, [0.0, *cumulative[knots[1:]].tolist()], float(tail_rate)


def baseline_knots(labels: Labels) -> list[int]:
    """Day -1, then event days with some events between each two and after the last."""
    days = np.sort(labels.duration_days[labels.event])
    gap = max(MIN_SEGMENT_EVENTS, len(days) // MAX_SEGMENTS)
    tail = max(MIN_SEGMENT_EVENTS, round(TAIL_SHARE * len(days)))
    knots = np.unique(days[gap - 1 : max(len(days) - tail, 0) : gap])
    return [-1, *knots[knots < days[-1]].tolist()]

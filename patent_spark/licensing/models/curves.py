"""From a network's outputs to the chance of surviving, without the event, to any day.

Days count from the label's origin. Day -1 is just before it, so that events on day 0 count.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.special import expit, log_expit

from patent_spark.licensing.fees import ANNIVERSARY_DAYS
from patent_spark.licensing.horizons import HORIZONS, YEAR_DAYS

MAX_LOG_RATIO = 50.0  # inputs far outside the training data must not overflow


@dataclass(frozen=True)
class Curve(ABC):
    """A cumulative baseline hazard: linear between `days`, then rising by `tail_rate` a day."""

    days: list[int]
    cumulative_hazard: list[float]
    tail_rate: float
    ranking_day: ClassVar[int] = HORIZONS["3y"]  # by whose chance patents are put in order

    def baseline(self, days: np.ndarray) -> np.ndarray:
        beyond = np.maximum(days - self.days[-1], 0)
        return np.interp(days, self.days, self.cumulative_hazard) + self.tail_rate * beyond

    @abstractmethod
    def log_survival(self, outputs: np.ndarray, days: np.ndarray) -> np.ndarray:
        """For outputs (rows, k) and one day a row, the log chance of no event up to that day."""

    def extras(self, outputs: np.ndarray) -> dict[str, np.ndarray]:
        """Columns that this curve offers besides the probabilities."""
        return {}


@dataclass(frozen=True)
class ProportionalHazards(Curve):
    """The one output, less `centre`, is a log hazard ratio."""

    centre: float

    def log_survival(self, outputs: np.ndarray, days: np.ndarray) -> np.ndarray:
        return -self.baseline(days) * _ratio(outputs[:, 0] - self.centre)


@dataclass(frozen=True)
class Cure(Curve):
    """The outputs are the logit of ever having the event, and a log hazard ratio if so."""

    shift: float  # calibrates both outputs

    def log_survival(self, outputs: np.ndarray, days: np.ndarray) -> np.ndarray:
        ever, log_ratio = (outputs + self.shift).T
        waiting = log_expit(ever) - self.baseline(days) * _ratio(log_ratio)
        return np.minimum(np.logaddexp(log_expit(-ever), waiting), 0)

    def extras(self, outputs: np.ndarray) -> dict[str, np.ndarray]:
        return {"p_ever": expit(outputs[:, 0] + self.shift)}


@dataclass(frozen=True)
class Classifiers(Curve):
    """One logit for each of `horizons`. Between and beyond them, hazards follow the baseline."""

    horizons: list[int]
    slopes: list[float]
    intercepts: list[float]
    ordered: bool

    def log_survival(self, outputs: np.ndarray, days: np.ndarray) -> np.ndarray:
        hazards = -log_expit(-(outputs * self.slopes + self.intercepts))
        if self.ordered:
            hazards = np.sort(hazards, axis=1)
        knots = self.baseline(np.array([-1, *self.horizons]))
        now = self.baseline(days)
        # The weight of each horizon's hazard: a tent over its knot; the last one keeps rising.
        tents = np.eye(len(knots))[1:]
        weights = np.column_stack([np.interp(now, knots, tent) for tent in tents])
        weights[:, -1] *= np.maximum(now / knots[-1], 1)
        return -(weights * hazards).sum(axis=1)


@dataclass(frozen=True)
class Intervals(Curve):
    """An output for each interval between `days`: the log of its rate a year. The last goes on."""

    @classmethod
    def between_horizons(cls) -> Intervals:
        days = [0, *HORIZONS.values()]
        return cls(days, [day / YEAR_DAYS for day in days], 1 / YEAR_DAYS)

    def log_survival(self, outputs: np.ndarray, days: np.ndarray) -> np.ndarray:
        starts = np.array(self.cumulative_hazard[:-1])
        years = np.clip(self.baseline(days)[:, None] - starts, 0, [*np.diff(starts), np.inf])
        return -(years * _ratio(outputs[:, : len(starts)])).sum(axis=1)


@dataclass(frozen=True)
class Anniversaries(Curve):
    """A patent lapses only on one of `days`, with a chance that is logistic in the output.

    Three further outputs, if there are any, are added to the three log odds as they are.
    """

    slope: float
    intercepts: list[float]
    ranking_day: ClassVar[int] = int(ANNIVERSARY_DAYS[0])

    @classmethod
    def fitted(cls, slope: float, intercepts: list[float]) -> Anniversaries:
        return cls(ANNIVERSARY_DAYS.tolist(), [], 0.0, slope, intercepts)

    def log_survival(self, outputs: np.ndarray, days: np.ndarray) -> np.ndarray:
        log_odds = self.slope * outputs[:, :1] + self.intercepts
        if outputs.shape[1] > 1:
            log_odds += outputs[:, 1:]
        return np.asarray((log_expit(-log_odds) * (days[:, None] >= self.days)).sum(axis=1))


def probabilities(
    curve: Curve,
    outputs: np.ndarray,
    age_days: np.ndarray,
    last_day: np.ndarray,
    horizons: Iterable[str] = HORIZONS,
    lapses: Iterable[tuple[np.ndarray, np.ndarray]] = (),
) -> dict[str, np.ndarray]:
    """The chance of the event within each horizon, given none up to `age_days`.

    An age of -1 counts from the origin. No event counts after `last_day`. `lapses` has each
    anniversary's day and chance of a lapse, in order. With an event in 2% before an anniversary and
    in 3% after it, and a lapse in 40%, the result is 2% + 0.6 x 3%.
    """
    start = curve.log_survival(outputs, age_days)

    def by(day: np.ndarray) -> np.ndarray:
        log_survival = curve.log_survival(outputs, np.maximum(day, age_days)) - start
        return np.asarray(np.abs(np.expm1(np.minimum(log_survival, 0))))

    ahead = [(chance * (day > age_days), by(day)) for day, chance in lapses]
    chances = {}
    for name in horizons:
        total = by(np.minimum(np.maximum(age_days, 0) + HORIZONS[name], last_day))
        lost, in_force = np.zeros(len(total)), np.ones(len(total))
        for chance, before in ahead:
            lost += in_force * chance * np.maximum(total - before, 0)
            in_force *= 1 - chance
        chances[f"p_{name}"] = total - lost
    return chances


def _ratio(log_ratio: np.ndarray) -> np.ndarray:
    return np.exp(np.minimum(log_ratio, MAX_LOG_RATIO))


CURVES: dict[str, type[Curve]] = {
    c.__name__: c for c in (ProportionalHazards, Cure, Classifiers, Intervals, Anniversaries)
}

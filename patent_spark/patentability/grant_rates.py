"""The grant rate of an applicant, a class or a firm, as it was known on the day of filing."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from patent_spark.patentability.inputs import Columns, standardised
from patent_spark.patentability.names import RATES
from patent_spark.patentability.sample import Sample

BAGS = dict(zip(("applicants", "subclasses", "firms"), RATES, strict=True))
PRIOR_DECISIONS = 20  # a short record is drawn towards everyone's rate as if by so many more
DAYS = 1 << 22  # more than lie between any two dates, so that a name and a day make one number


@dataclass(frozen=True)
class GrantRate:
    """How far, in log odds, a name's rate lay from everyone's. Several names are averaged."""

    bag: np.ndarray  # the name of a field of `Sample`
    names: np.ndarray
    decisions: np.ndarray  # in order: the name's place x DAYS + the day; everyone's place is -1
    grants: np.ndarray  # among the first n decisions
    scale: np.ndarray

    def lifts(self, sample: Sample) -> np.ndarray:
        """(rows, 1): 0 for a name with no record, and for a row with no name or no date."""
        rows, places = getattr(sample, str(self.bag)).columns(self.names).tocoo().coords
        dated = np.isfinite(sample.days[rows])
        rows, places = rows[dated], places[dated].astype(np.int64)
        days = sample.days[rows].astype(np.int64)
        grants, decisions = self._before(np.full(len(rows), -1), days)
        usual = (grants + 1) / (decisions + 2)
        grants, decisions = self._before(places, days)
        own = (grants + PRIOR_DECISIONS * usual) / (decisions + PRIOR_DECISIONS)
        sums = np.bincount(rows, logit(own) - logit(usual), len(sample))
        return (sums / np.maximum(np.bincount(rows, minlength=len(sample)), 1))[:, None]

    def columns(self, sample: Sample) -> Columns:
        lifts = self.lifts(sample).astype(np.float32)
        return Columns(standardised(lifts, np.zeros(1, np.float32), self.scale))

    def features(self) -> list[tuple[str, str]]:
        return [(BAGS[str(self.bag)], RATES[BAGS[str(self.bag)]])]

    def _before(self, places: np.ndarray, days: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        first = self.decisions.searchsorted(places * DAYS - DAYS // 2)
        last = self.decisions.searchsorted(places * DAYS + days)
        return self.grants[last] - self.grants[first], last - first

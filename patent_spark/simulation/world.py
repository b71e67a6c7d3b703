"""What all simulated patents share: owners, classes, words and the true hazard."""

from datetime import date

import numpy as np
import pyarrow as pa

from patent_spark.simulation.language import CLASS_COUNT, THEME_COUNT, Author
from patent_spark.simulation.owners import Owners

EPOCH = date(1970, 1, 1)
FIRST_GRANT = (date(2004, 1, 6) - EPOCH).days  # a Tuesday, as grant days are
DATA_END = (date(2022, 12, 30) - EPOCH).days
YEAR = 365

OWNERS_PER_PATENT = 207_499 / 3_830_000
DECAY_DAYS = 6 * YEAR  # the licensing hazard falls by a factor e in this time
DEAL_RATE = 0.25 / YEAR  # portfolio deals of one owner
DEAL_SHARE = 0.4  # of the hazard; the rest is single-patent licences
# Appetites hold for a year at a time. The years reach five past the data's end, for the truth.
YEAR_STARTS = np.arange(FIRST_GRANT, DATA_END + 7 * YEAR, YEAR)
DRIFT_YEARS = 8  # a change of appetite fades by a factor e in this time
NICHES, BUYERS_PER_POOL = 4, 24


def baseline_hazard(age_days: np.ndarray) -> np.ndarray:
    """The shape of the licensing hazard: 1 at grant."""
    return np.exp(-age_days / DECAY_DAYS)


def cumulative_baseline(age_days: np.ndarray | float) -> np.ndarray:
    """The integral of `baseline_hazard` from grant."""
    return DECAY_DAYS * -np.expm1(-np.asarray(age_days) / DECAY_DAYS)


def yearly_exposure(granted: np.ndarray, until_age: np.ndarray | float) -> np.ndarray:
    """(patents, years): the part of `cumulative_baseline` up to an age that falls in each year."""
    ages = np.clip(YEAR_STARTS - granted[:, None], 0, np.reshape(until_age, (-1, 1)))
    return np.diff(cumulative_baseline(ages))


def year_of(day: np.ndarray) -> np.ndarray:
    return np.clip((day - FIRST_GRANT) // YEAR, 0, len(YEAR_STARTS) - 2).astype(int)


def _wandering(owners: int, rng: np.random.Generator) -> np.ndarray:
    """(owners, years) of a stationary autoregression with variance 1."""
    kept = np.exp(-1 / DRIFT_YEARS)
    path = rng.normal(size=(owners, len(YEAR_STARTS) - 1))
    for year in range(1, path.shape[1]):
        path[:, year] = kept * path[:, year - 1] + np.sqrt(1 - kept**2) * path[:, year]
    return path


class World:
    """Drawn once a corpus. Effects are log hazard ratios."""

    def __init__(self, patents: int, seed: int, drift: float) -> None:
        rng = np.random.default_rng([seed, 0])
        self.author = Author(rng)
        self.classes = pa.array([f"{'ABCDEFGH'[i % 8]}{i // 8 + 1:02}" for i in range(CLASS_COUNT)])
        self.class_effect = rng.normal(0, 0.4, CLASS_COUNT)
        # A theme shows only in the words: no other column tells it.
        self.theme_effect = rng.permutation(np.linspace(-1.2, 1.2, THEME_COUNT))

        owners = max(20, round(patents * OWNERS_PER_PATENT))
        size = 1 / (np.arange(owners) + 3.0)
        self.owner_cdf = np.cumsum(0.85 * size / size.sum() + 0.15 / owners)
        self.is_university = rng.random(owners) < 0.08
        self.owner_effect = rng.normal(0, 0.8, owners) + 0.7 * self.is_university
        self.home_class = rng.integers(0, CLASS_COUNT, owners)
        # Some small owners appear late, so that the test years have owners new to the model.
        late = (rng.random(owners) < 0.4) & (np.arange(owners) > owners // 20)
        self.founded = np.where(late, rng.integers(FIRST_GRANT, DATA_END, owners), 0)
        self.deal_days = FIRST_GRANT + np.cumsum(rng.exponential(1 / DEAL_RATE, (owners, 20)), 1)
        self.owners = Owners(self.is_university, self.home_class, (FIRST_GRANT, DATA_END), rng)
        self.is_small_entity = self.is_university | (np.arange(owners) > owners // 4)
        self.neglect = rng.normal(0, 0.7, owners) + 0.3 * self.is_small_entity  # of fees
        # Each class has its buyers, and so has each of its niches, which only the text shows.
        self._buyers = rng.integers(0, owners, (CLASS_COUNT, NICHES + 1, BUYERS_PER_POOL))
        self.appetite = self.owner_effect[:, None] + drift * _wandering(owners, rng)

    def draw_buyers(
        self, field: np.ndarray, theme: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """An owner that would buy or license each patent, a few of them far more often."""
        pool = np.where(rng.random(len(field)) < 0.5, theme % NICHES, NICHES)
        place = (BUYERS_PER_POOL + 1) ** rng.random(len(field)) - 1
        return np.asarray(self._buyers[field, pool, place.astype(int)])

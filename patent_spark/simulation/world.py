"""What all simulated patents share: owners, classes, words and the true hazard."""

from datetime import date
from itertools import product

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

EPOCH = date(1970, 1, 1)
FIRST_GRANT = (date(2004, 1, 6) - EPOCH).days  # a Tuesday, as grant days are
DATA_END = (date(2022, 12, 30) - EPOCH).days
YEAR = 365

OWNERS_PER_PATENT = 207_499 / 3_830_000
CLASS_COUNT = 129
THEME_COUNT = 24
VOCABULARY = 60_000
DECAY_DAYS = 6 * YEAR  # the licensing hazard falls by a factor e in this time
DEAL_RATE = 0.25 / YEAR  # portfolio deals of one owner
DEAL_SHARE = 0.4  # of the hazard; the rest is single-patent licences


def baseline_hazard(age_days: np.ndarray) -> np.ndarray:
    """The shape of the licensing hazard: 1 at grant."""
    return np.exp(-age_days / DECAY_DAYS)


def cumulative_baseline(age_days: np.ndarray | float) -> np.ndarray:
    """The integral of `baseline_hazard` from grant."""
    return DECAY_DAYS * -np.expm1(-np.asarray(age_days) / DECAY_DAYS)


def text(*parts: np.ndarray | pa.Array | str) -> pa.Array:
    """Row by row, the parts written one after another."""
    columns = [p if isinstance(p, str) else pa.array(p).cast(pa.string()) for p in parts]
    return pc.binary_join_element_wise(*columns, "")


def lists(values: pa.Array, lengths: np.ndarray) -> pa.Array:
    """`values` cut into consecutive lists."""
    return pa.ListArray.from_arrays(np.r_[0, np.cumsum(lengths)].astype(np.int32), values)


class World:
    """Drawn once a corpus. Effects are log hazard ratios."""

    def __init__(self, patents: int, seed: int) -> None:
        rng = np.random.default_rng([seed, 0])
        syllables = [c + v for c in "bdfgklmnprstvz" for v in "aeiou"]
        words = pa.array(["".join(parts) for parts in product(syllables, repeat=3)])
        self.words = words.take(rng.permutation(len(words))[:VOCABULARY])
        self.classes = pa.array([f"{'ABCDEFGH'[i % 8]}{i // 8 + 1:02}" for i in range(CLASS_COUNT)])
        self.class_effect = rng.normal(0, 0.4, CLASS_COUNT)
        # A theme shows only in the abstract's words: no other column tells it.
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
        index = np.arange(owners)
        stems = text(self.name(index), " ", self.name(index // VOCABULARY + 7))
        self.owners = pc.if_else(
            self.is_university, text("University of ", stems), text(stems, " Inc.")
        )

    def name(self, index: np.ndarray) -> pa.Array:
        """A capitalised word for each index."""
        return pc.utf8_capitalize(self.words.take(index % VOCABULARY))

"""What narrows a list of patents, and the first few of those that remain in any order."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from patent_spark.answers.catalogue import Catalogue
from patent_spark.licensing.horizons import PROBABILITY_COLUMNS

Order = Literal["p_1y", "p_3y", "p_5y", "grant_date", "patent_id"]


@dataclass(frozen=True)
class Selection:
    """Which patents. What is left out does not narrow it."""

    owner: str | None = None  # today's, in any spelling of the name
    cpc: str | None = None  # a section, class or subclass of the first CPC code
    granted_from: int | None = None  # years, both inclusive
    granted_until: int | None = None
    words: str | None = None  # in the title
    min_percentile: float | None = None


@dataclass(frozen=True)
class Columns:
    """What is filtered and sorted by, for some patents, so that no scan jumps about in memory."""

    places: np.ndarray  # in `best_first`
    subclass: np.ndarray
    values: dict[str, np.ndarray]  # for each `Order`, in single precision

    def part(self, start: int, stop: int) -> "Columns":
        values = {name: column[start:stop] for name, column in self.values.items()}
        return Columns(self.places[start:stop], self.subclass[start:stop], values)


@dataclass(frozen=True)
class Chosen:
    """The patents of a selection, in no order."""

    catalogue: Catalogue
    columns: Columns
    kept: np.ndarray

    def __len__(self) -> int:
        return int(np.count_nonzero(self.kept))

    def scores(self) -> np.ndarray:
        """The `p_3y` of those that have one."""
        scores = self.columns.values["p_3y"]
        return np.asarray(scores[self.kept & ~np.isnan(scores)])

    def first(self, count: int, by: Order = "p_3y", descending: bool = True) -> np.ndarray:
        """Patents with no score come last, either way. Among equals the best comes first."""
        catalogue, places = self.catalogue, self.columns.places
        patents = catalogue.listing.best_first[
            np.sort(places[self._leading(count, by, descending)])
        ]
        values = order_values(catalogue, patents, by)
        return np.asarray(
            patents[np.argsort(-values if descending else values, kind="stable")[:count]]
        )

    def _leading(self, count: int, by: Order, descending: bool) -> np.ndarray:
        """The first `count` and few others, by a bound from a sample: millions are not sorted."""
        values, stride = self.columns.values[by], 1 + math.isqrt(len(self.kept)) // 8
        sample = values[::stride][self.kept[::stride]]
        bounds = np.sort(sample[~np.isnan(sample)])[:: -1 if descending else 1]
        place = count // stride + 4
        while place < len(bounds):
            leading = values >= bounds[place] if descending else values <= bounds[place]
            leading &= self.kept
            if np.count_nonzero(leading) >= count:
                return np.asarray(leading)
            place *= 2
        return self.kept


def order_values(catalogue: Catalogue, patents: np.ndarray, by: Order) -> np.ndarray:
    if by in PROBABILITY_COLUMNS:
        return np.asarray(catalogue.listing.chances[patents, PROBABILITY_COLUMNS.index(by)])
    return np.asarray(catalogue.register.granted[patents]) if by == "grant_date" else patents

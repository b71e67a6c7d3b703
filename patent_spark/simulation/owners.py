"""The names of simulated owners: over time, within their groups, and as the records spell them."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from patent_spark.simulation.columns import text
from patent_spark.simulation.language import domain_of, invented_names
from patent_spark.simulation.vocabulary import DOMAINS

NEVER = 10**6  # as a day
# The legal form on a patent's face, and three that records have for the same firm.
FORMS = (" Inc.", ", Inc.", " Incorporated", ", Inc., a Delaware corporation")
OF_UNIVERSITIES = ("", "", "The ", "The Regents of the ")
UNBRANDED_SHARE = 0.12  # of holding companies, whose names do not show whose they are


class Owners:
    """An owner may be renamed once, and may once move patents to its holding company."""

    def __init__(
        self,
        is_university: np.ndarray,
        home_class: np.ndarray,
        days: tuple[int, int],
        rng: np.random.Generator,
    ) -> None:
        count, index = len(is_university), np.arange(len(is_university))
        brand = invented_names(index)
        trade = pa.array([domain[0] for domain in DOMAINS]).take(domain_of(home_class))
        first = pc.if_else(is_university, text("University of ", brand), text(brand, " ", trade))
        holding = pc.if_else(
            rng.random(count) < UNBRANDED_SHARE,
            text(invented_names(index + count), " Assets"),
            text(brand, " Intellectual Property"),
        )
        self._names = pa.concat_arrays([first, text(brand, " Group"), holding])
        self._is_university = is_university
        renames = (rng.random(count) < 0.3) & (index > count // 20) & ~is_university
        self.renamed_on = np.where(renames, rng.integers(*days, count), NEVER)
        has_holding = (rng.random(count) < 0.25) & ~is_university
        self.moved_on = np.where(has_holding, rng.integers(*days, count), NEVER)

    def printed(self, owner: np.ndarray, day: np.ndarray) -> pa.Array:
        """What each owner is called on that day, as on a patent's face; null for -1."""
        return self._spelt(owner, day > self.renamed_on[owner], np.zeros(len(owner), int))

    def recorded(
        self,
        owner: np.ndarray,
        day: np.ndarray,
        rng: np.random.Generator,
        by_holding: np.ndarray | bool = False,
    ) -> pa.Array:
        """The same in any spelling, or the name of its holding company."""
        which = np.where(by_holding, 2, day > self.renamed_on[owner])
        return self._spelt(owner, which, rng.integers(0, len(FORMS), len(owner)))

    def _spelt(self, owner: np.ndarray, which: np.ndarray, spelling: np.ndarray) -> pa.Array:
        names = self._names.take(pa.array(owner + len(self.moved_on) * which, mask=owner < 0))
        return pc.if_else(
            self._is_university[owner],
            text(pa.array(OF_UNIVERSITIES).take(spelling), names),
            text(names, pa.array(FORMS).take(spelling)),
        )

"""A patent's age, remaining term and fee deadlines, on the clock of a model."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from patent_spark.licensing.fees import ANNIVERSARY_DAYS, LapseRates

TWENTY_YEARS, SEVENTEEN_YEARS = np.timedelta64(7305, "D"), np.timedelta64(6209, "D")
TERM_REFORM = np.datetime64("1995-06-08")
# The columns of `patents` that decide the term. All but the first two may be left out.
TERM_COLUMNS = (
    "filing_date",
    "grant_date",
    "earliest_filing_date",
    "disclaimed_after",
    "reported_expiry",
    "term_extension_days",
)
STATUS_COLUMNS = ("expires_on", "ended_on", "fees_known_on", "fees_paid")  # of `legal_status`
Columns = Mapping[str, pa.Array | np.ndarray]


def expiry_dates(patents: Columns) -> np.ndarray:
    """The end of each patent's term, if all fees are paid (35 USC 154).

    That is 20 years from the earliest filing that it continues, plus the adjustment. For a filing
    before the reform, or an unknown one, it is 17 years from the grant if that is later. A dated
    disclaimer ends it sooner, and a date in the user's own table overrules all of this.
    """
    filed, granted, earliest, disclaimed, reported = (_dates(patents, n) for n in TERM_COLUMNS[:5])
    extension = np.nan_to_num(_numbers(patents, "term_extension_days")).astype("timedelta64[D]")
    from_filing = np.fmin(filed, earliest) + TWENTY_YEARS + extension
    from_grant = np.where(
        filed >= TERM_REFORM, np.datetime64("NaT", "D"), granted + SEVENTEEN_YEARS
    )
    computed = np.fmin(np.fmax(from_filing, from_grant), disclaimed)
    return np.asarray(np.where(np.isnat(reported), computed, reported))


@dataclass(frozen=True)
class Window:
    """What lies ahead of some patents on one day. Days count from each one's origin."""

    age: np.ndarray  # -1 at or before the origin
    last_day: np.ndarray
    anniversaries: np.ndarray  # (patents, 3)
    odds_factors: np.ndarray  # (patents, 3): see `LapseRates.odds_factors`
    lapse_chances: np.ndarray | None  # (patents, 3); None if the model never saw a patent lapse

    @classmethod
    def on(
        cls, as_of: np.datetime64, patents: Columns, origin: str, rates: LapseRates | None
    ) -> Self:
        """`patents` has the `TERM_COLUMNS`, and any of the `STATUS_COLUMNS`."""
        filed, granted = _dates(patents, "filing_date"), _dates(patents, "grant_date")
        granted = np.where(np.isnat(granted), as_of, granted)  # a pending application
        given = _dates(patents, "expires_on")
        computed = expiry_dates({**patents, "grant_date": granted})
        expiry = np.fmin(np.where(np.isnat(given), computed, given), _dates(patents, "ended_on"))
        start = np.where(np.isnat(filed), granted, filed) if origin == "filing" else granted
        age = (as_of - start).astype(int)
        deadlines = granted[:, None] + ANNIVERSARY_DAYS.astype("timedelta64[D]")
        factors, chances = np.ones(deadlines.shape), None
        if rates:
            left = (deadlines - _dates(patents, "fees_known_on")[:, None]) / np.timedelta64(1, "D")
            factors = rates.odds_factors(_numbers(patents, "fees_paid"), left)
            chances = rates.chances(factors)
        last_day = (expiry - start).astype(int)
        anniversaries = (deadlines - start[:, None]).astype(int)
        return cls(np.where(age > 0, age, -1), last_day, anniversaries, factors, chances)

    @property
    def in_term(self) -> np.ndarray:
        return np.asarray(self.age < self.last_day)


def _dates(patents: Columns, name: str) -> np.ndarray:
    if name not in patents:
        return np.full(len(patents["grant_date"]), "NaT", "datetime64[D]")
    return np.asarray(patents[name], "datetime64[D]")


def _numbers(patents: Columns, name: str) -> np.ndarray:
    return np.asarray(patents.get(name, np.full(len(patents["grant_date"]), np.nan)), float)

"""Draws how long each simulated patent lives: its term, and the fees that its owner pays."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.special import expit

from patent_spark.licensing.term import expiry_dates
from patent_spark.simulation.columns import dates, text
from patent_spark.simulation.world import DATA_END, YEAR

LAPSE_LOG_ODDS = np.array([-2.25, -1.7, -1.05])  # about 14%, 22% and 33% of those that reach a fee
CONTINUED_SHARE, ADJUSTED_SHARE, REINSTATED_SHARE = 0.2, 0.5, 0.002
ENTRY_DAYS = 36  # after which the office enters a lapse


@dataclass(frozen=True)
class Lives:
    """Days count from 1970."""

    parent_filed: pa.Array  # null unless it is a continuation
    extension_days: np.ndarray
    anniversaries: np.ndarray  # (patents, 3)
    lapse_chances: np.ndarray  # (patents, 3), at each anniversary that is reached
    fees_paid: np.ndarray  # 3 unless it lapses
    expires_on: np.ndarray
    ends_on: np.ndarray  # by a lapse or by expiry


def draw_lives(
    filed: np.ndarray, granted: np.ndarray, neglect: np.ndarray, rng: np.random.Generator
) -> Lives:
    """`neglect` is added to the log odds of each lapse."""
    count = len(filed)
    parent_filed = dates(
        filed - rng.integers(YEAR, 6 * YEAR, count), rng.random(count) > CONTINUED_SHARE
    )
    extension = (rng.exponential(YEAR, count) * (rng.random(count) < ADJUSTED_SHARE)).astype(int)
    term = {"filing_date": dates(filed), "grant_date": dates(granted)}
    term |= {"earliest_filing_date": parent_filed, "term_extension_days": extension}
    expires_on = expiry_dates(term).astype(int)
    anniversaries = granted[:, None] + (4 * YEAR + 1) * np.arange(1, 4)
    chances = expit(LAPSE_LOG_ODDS + neglect[:, None]) * (anniversaries < expires_on[:, None])
    unpaid = np.c_[rng.random(chances.shape) < chances, np.ones(count, bool)].argmax(axis=1)
    ends_on = np.c_[anniversaries, expires_on][np.arange(count), unpaid]
    return Lives(parent_filed, extension, anniversaries, chances, unpaid, expires_on, ends_on)


def fee_events(
    patents: pa.Table, lives: Lives, is_small: np.ndarray, rng: np.random.Generator
) -> pa.Table:
    """The payments, reminders, lapses and reinstatements that were entered by the data's end."""
    is_due = lives.anniversaries < lives.expires_on[:, None]
    paid, fee = np.nonzero(is_due & (np.arange(3) < lives.fees_paid[:, None]))
    deadline = lives.anniversaries[paid, fee]
    is_late = rng.random(len(paid)) < REINSTATED_SHARE
    paid_on = deadline + np.where(is_late, 120, -rng.triangular(0, 200, YEAR, len(paid)))
    lapsed = np.flatnonzero(lives.fees_paid < 3)
    kinds = [
        (paid, paid_on, text("M", 1 + is_small[paid], "55", 1 + fee)),
        (lapsed, lives.ends_on[lapsed] - 140, "REM."),
        (lapsed, lives.ends_on[lapsed] + ENTRY_DAYS, "EXP."),
        (paid[is_late], deadline[is_late] + ENTRY_DAYS, "EXP."),
        (paid[is_late], paid_on[is_late], "EXPX"),
    ]
    rows, days = (np.concatenate([kind[part] for kind in kinds]) for part in (0, 1))
    codes = [pa.repeat(code, len(at)) if isinstance(code, str) else code for at, _, code in kinds]
    events = (
        patents.select(["patent_id", "application_id", "filing_date", "grant_date"])
        .take(rows)
        .append_column("entity", pc.if_else(is_small[rows], "Y", "N"))
        .append_column("entered_on", dates(days))
        .append_column("code", pa.concat_arrays(codes))
    )
    order = np.lexsort([days, rows])
    return events.take(order[days[order] <= DATA_END])

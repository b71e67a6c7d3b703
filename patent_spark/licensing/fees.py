"""Maintenance fees: when they fall due, and the chance that a patent lapses for want of one.

A fee can be paid from 3, 7 and 11 years after the grant, and is due six months later. Unpaid, the
patent lapses on the next anniversary.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

ANNIVERSARY_DAYS = np.array([1461, 2922, 4383])  # 4, 8 and 12 years after the grant
MONTH_DAYS = 30
WINDOW_MONTHS = 13  # before an anniversary, in which its fee can be paid
# The office enters a lapse about 36 days after it. Later anniversaries are not yet decided.
ENTRY_LAG_DAYS = 90


@dataclass(frozen=True)
class LapseRates:
    """What the workspace's fee events show of recent years."""

    at_anniversary: Sequence[float]  # the share that lapse, among the patents that reach each
    still_unpaid: Sequence[float]  # of those who pay, the share yet to, 0, 1, ... months ahead

    def odds_factors(self, paid: np.ndarray, days_left: np.ndarray) -> np.ndarray:
        """(patents, 3): by how much the payments so far multiply the odds of each lapse.

        `paid` counts each patent's fees, and `days_left` is (patents, 3), from the day on which
        that count was true. NaN means that nothing is known. A fee that is still unpaid when 80% of
        payers would have paid has five times the odds of a lapse.
        """
        months = np.nan_to_num(days_left, nan=np.inf) / MONTH_DAYS
        factors = 1 / np.interp(
            months, np.arange(len(self.still_unpaid)), self.still_unpaid, right=1
        )
        return np.where(paid[:, None] > np.arange(3), 0, factors)

    def chances(self, odds_factors: np.ndarray) -> np.ndarray:
        """(patents, 3): the chance of a lapse at each anniversary that is reached."""
        rates = np.array(self.at_anniversary)
        odds = odds_factors * rates / (1 - rates)
        return np.asarray(odds / (1 + odds))

"""The period that the records cover without a hole. Outside it, no record does not mean no deal."""

from datetime import date, timedelta

import numpy as np

from patent_spark.licensing.day_counts import DayCounts
from patent_spark.licensing.horizons import YEAR_DAYS
from patent_spark.platform.provenance import Record

# Records have stopped when so many days hold under this share of what the year before promises.
HOLE_DAYS, HOLE_SHARE = 60, 0.1
LEAST_EXPECTED = 15  # records, for their absence to be more than chance


class Coverage(Record):
    begins: date | None = None  # None unless the records start abruptly
    ends: date
    resumes: date | None = None  # after a hole that follows `ends`

    def hole(self) -> str | None:
        """What is missing, and the file that has it."""
        if self.resumes is None:
            return None
        return (
            f"The records have a hole after {self.ends} and before {self.resumes}, so the later "
            "ones are not used. Add the USPTO's assignment backfile (product PASYR) to fill it."
        )


def coverage_of(recorded: DayCounts) -> Coverage:
    """The stretch without a hole that holds the middle record."""
    days, counts = recorded
    daily = np.zeros((days[-1] - days[0]).astype(int) + 1)
    # One day on which a large owner recorded everything sets no standard.
    daily[(days - days[0]).astype(int)] = np.minimum(counts, np.quantile(counts, 0.95))
    last, first = _last_covered(daily), _last_covered(daily[::-1])
    begins = None if first is None else days[-1].item() - timedelta(first)
    if last is None:
        return Coverage(begins=begins, ends=_last_without_stragglers(recorded))
    rate, later = _yearly_mean(daily)[last], daily[last + HOLE_DAYS :]
    ends, resumes = days[0].item() + timedelta(last), None
    if later.sum() >= max(LEAST_EXPECTED, rate) and (later >= rate / 2).any():
        resumes = ends + timedelta(HOLE_DAYS + int(np.argmax(later >= rate / 2)))
    return Coverage(begins=begins, ends=ends, resumes=resumes)


def _last_covered(daily: np.ndarray) -> int | None:
    """The last day before the first hole in the later half. None if the records are too sparse."""
    rates, total = _yearly_mean(daily), np.cumsum(np.r_[daily, np.zeros(HOLE_DAYS)])
    following, expected = total[HOLE_DAYS:] - total[:-HOLE_DAYS], HOLE_DAYS * rates
    has_stopped = (expected >= LEAST_EXPECTED) & (following < HOLE_SHARE * expected)
    stops = np.flatnonzero(has_stopped & (total[:-HOLE_DAYS] >= total[-1] / 2))
    if not len(stops):
        return None
    # That is noticed some days early. A hole may also hold a trickle of corrected records.
    start, rate = int(stops[0]), rates[stops[0]]
    near = daily[start : start + HOLE_DAYS]
    last = int(np.argmax(np.cumsum(near - rate / 3)))
    for day in np.flatnonzero(near).tolist():
        if day > last and (day - last) * rate < LEAST_EXPECTED / 2:  # a gap that chance explains
            last = day
    return start + last


def _yearly_mean(daily: np.ndarray) -> np.ndarray:
    total = np.cumsum(np.r_[np.zeros(YEAR_DAYS), daily])
    return np.asarray(total[YEAR_DAYS:] - total[:-YEAR_DAYS]) / YEAR_DAYS


def _last_without_stragglers(recorded: DayCounts) -> date:
    """Stragglers lie over a year after all other records, and are under 1% of them."""
    days, counts = recorded
    later = counts.sum() - np.cumsum(counts)[:-1]
    gaps = np.flatnonzero((np.diff(days).astype(int) > YEAR_DAYS) & (later < 0.01 * counts.sum()))
    last: date = days[gaps[0] if len(gaps) else -1].item()
    return last

"""The dates of a study: where the records end, and where each split begins."""

from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np

from patent_spark.errors import UserError
from patent_spark.licensing.day_counts import DayCounts
from patent_spark.licensing.fees import ENTRY_LAG_DAYS
from patent_spark.licensing.horizons import YEAR_DAYS
from patent_spark.settings import Settings

DAY = timedelta(days=1)


@dataclass(frozen=True)
class Timeline:
    """`censor_on` is `data_end`, unless the settings follow patents past the records' end."""

    data_end: date
    censor_on: date
    validation_from: date
    test_from: date
    test_until: date
    records_begin: date | None = None

    def training_end(self, point_in_time: bool) -> date:
        """The day on which the training and validation labels are censored."""
        return min(self.test_from - DAY, self.data_end) if point_in_time else self.censor_on


def derive_timeline(
    settings: Settings, data_end: date, granted: DayCounts, records_begin: date | None = None
) -> Timeline:
    """Fill in the dates that the settings leave open.

    The test years begin six years before the records end, so that five-year outcomes exist, but
    hold between 15% and 40% of the patents. Validation is the last fifth of what precedes them.
    """
    label, split = settings.label, settings.split
    censor_on = max(data_end, label.censor_on or data_end)
    test_until = split.test_until or data_end
    first = max(filter(None, [label.granted_from, records_begin]), default=None)
    studied = _between(granted, first, min(test_until, censor_on) + DAY)
    if split.test_from:
        test_from = split.test_from
    elif split.validation_from:
        test_from = _quantile(_between(studied, split.validation_from, None), 0.3)
    else:
        ideal = data_end - 6 * YEAR_DAYS * DAY
        test_from = min(max(ideal, _quantile(studied, 0.6)), _quantile(studied, 0.85))
        test_from = _rounded(test_from, studied, months=3)
    validation_from = split.validation_from
    if validation_from is None:
        earlier = _between(studied, None, test_from)
        validation_from = _rounded(_quantile(earlier, 0.8), earlier, months=12)
    return Timeline(data_end, censor_on, validation_from, test_from, test_until, records_begin)


def lapse_timeline(settings: Settings, of_deals: Timeline, fees_until: date | None) -> Timeline:
    """For lapses, `test_from` is a day of the calendar, three years before the last decided one.

    `validation_from` only bounds the encoder's texts. It stays that of the deals, so that all
    events share their embeddings.
    """
    data_end = of_deals.data_end
    decided = min(data_end, fees_until - ENTRY_LAG_DAYS * DAY) if fees_until else data_end
    ideal = decided - (3 * YEAR_DAYS + 1) * DAY
    test_from = settings.split.test_from or date(ideal.year, (ideal.month - 1) // 3 * 3 + 1, 1)
    return Timeline(
        data_end, decided, min(of_deals.validation_from, test_from), test_from, data_end
    )


def _between(granted: DayCounts, start: date | None, stop: date | None) -> DayCounts:
    days, counts = granted
    inside = (days >= np.datetime64(start or date.min)) & (days < np.datetime64(stop or date.max))
    if not inside.any():
        limits = {"on or after": start, "before": stop}
        period = " and ".join(f"{words} {day}" for words, day in limits.items() if day)
        raise UserError(
            f"No utility patent of the study was granted {period}; they span {days[0]} to "
            f"{days[-1]}. Change the split.* dates, label.granted_from or label.data_end, or "
            "ingest the records of those years."
        )
    return days[inside], counts[inside]


def _quantile(granted: DayCounts, share: float) -> date:
    days, counts = granted
    day: date = days[np.searchsorted(np.cumsum(counts), share * counts.sum())].item()
    return day


def _rounded(day: date, granted: DayCounts, months: int) -> date:
    """The nearest start of a year or quarter, or of the month where the data is too short.

    Round dates keep the split, and so the fitted text encoder, still between daily runs.
    """
    first, last = granted[0][0].item(), granted[0][-1].item()
    if (day - first).days >= 8 * YEAR_DAYS:
        year, month = divmod((12 * day.year + day.month - 1 + months // 2) // months * months, 12)
        if (last - date(year, month + 1, 1)).days >= YEAR_DAYS // 2:
            return date(year, month + 1, 1)
    return day.replace(day=1) if (day - first).days >= YEAR_DAYS else day

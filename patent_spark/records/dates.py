"""Dates as offices write them and as spreadsheets rewrite them."""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dateutil import parser

from patent_spark.errors import UserError
from patent_spark.records.arrays import as_text, null_unless

FIRST_PATENT = date(1790, 1, 1)
# The USPTO's electronic records start in 1970. Earlier dates are slips, such as 1900-01-01.
FIRST_CONVEYANCE = date(1950, 1, 1)
# An issue date is announced a few weeks ahead.
DAYS_AHEAD = 60
SPREADSHEET_EPOCH = date(1899, 12, 30)

TIME = r"(?:[T ,]+\d{1,2}:\d\d.*)?"
YEAR_FIRST = re.compile(rf"(\d{{4}})[-/.年] ?(\d\d?)[-/.月] ?(\d\d?)[.日]?{TIME}")
COMPACT = re.compile(r"(\d{4})(\d\d)(\d\d)(?:[.,]0+|T\d{4}.*)?")
YEAR_LAST = re.compile(rf"(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{{4}}|\d\d){TIME}")
SERIAL = re.compile(r"([2-5]\d{4})(?:[.,]\d+)?")


def parse_dates(values: pa.Array, order: str = "auto") -> pa.Array:
    """Dates from any spelling, with null for `0`, `20121000` and whatever else is no date.

    `order` is `day_first`, `month_first` or `auto`, which lets a value such as 25/03/2015 decide
    for the whole array and raises UserError where none does.
    """
    encoded = pc.dictionary_encode(as_text(values))
    spellings = encoded.dictionary.to_pylist()
    readings = [_readings(spelling) for spelling in spellings]
    day_first = [first for first, _ in readings]
    month_first = [second for _, second in readings]
    if order == "auto" and day_first != month_first:
        order = _evident_order(dict(zip(spellings, readings, strict=True)))
    chosen = day_first if order == "day_first" else month_first
    return pa.array(chosen, pa.date32()).take(encoded.indices)


def plausible(dates: pa.Array, earliest: date = FIRST_PATENT) -> pa.Array:
    """The dates, with null for those before `earliest` or in the future."""
    latest = date.today() + timedelta(DAYS_AHEAD)
    return null_unless(
        dates, pc.and_(pc.greater_equal(dates, earliest), pc.less_equal(dates, latest))
    )


def earliest_dates(owners: np.ndarray, dates: pa.Array, length: int) -> pa.Array:
    """The earliest date of each of `length` rows, given the row that owns each date."""
    never = np.iinfo(np.int32).max
    days = np.full(length, never, np.int32)
    np.minimum.at(days, owners, np.asarray(pc.fill_null(dates.cast(pa.int32()), never)))
    return pa.array(days, mask=days == never).cast(pa.date32())


def _evident_order(readings: dict[str, tuple[date | None, date | None]]) -> str:
    day_first = [text for text, (first, second) in readings.items() if first and not second]
    month_first = [text for text, (first, second) in readings.items() if second and not first]
    if day_first and month_first:
        raise UserError(
            f"{day_first[0]} has the day first and {month_first[0]} the month first. "
            "Write the dates as YYYY-MM-DD."
        )
    if day_first or month_first:
        return "day_first" if day_first else "month_first"
    example = next(text for text, (first, second) in readings.items() if first != second)
    raise UserError(
        f"{example} could have the day or the month first. Add --set ingest.date_order=day_first "
        "or --set ingest.date_order=month_first."
    )


@lru_cache(maxsize=1 << 16)
def _readings(text: str) -> tuple[date | None, date | None]:
    """The date if the day comes first, and if the month does. Mostly they are the same."""
    if match := YEAR_LAST.fullmatch(text):
        first, second, year = map(int, match.groups())
        year = _past_year(year) if len(match[3]) == 2 else year
        return _date(year, second, first), _date(year, first, second)
    if match := YEAR_FIRST.fullmatch(text) or COMPACT.fullmatch(text):
        day = _date(*map(int, match.groups()))
    elif match := SERIAL.fullmatch(text):
        day = SPREADSHEET_EPOCH + timedelta(int(match[1]))
    else:
        day = _with_month_name(text)
    return day, day


def _with_month_name(text: str) -> date | None:
    if len(text) > 60 or not re.search("[A-Za-z]{3}", text):
        return None
    with suppress(ValueError, OverflowError):
        # The parser fills what is missing from its default, so two defaults expose `March 2015`.
        one, other = (
            parser.parse(text, default=default, dayfirst=True, ignoretz=True).date()
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
        )
        if one == other:
            in_full = str(one.year) in text
            return one if in_full else one.replace(year=_past_year(one.year % 100))
    return None


def _past_year(two_digits: int) -> int:
    return two_digits + (2000 if 2000 + two_digits <= date.today().year + 1 else 1900)


def _date(year: int, month: int, day: int) -> date | None:
    try:
        return date(year, month, day)
    except ValueError:
        return None

"""The base of every group of settings."""

import re
from datetime import date, datetime
from typing import Annotated

from dateutil import parser
from pydantic import BaseModel, BeforeValidator, ConfigDict

YEAR_FIRST = re.compile(r"\d{4}")


class Section(BaseModel):
    """Immutable, and strict about unknown keys."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def _as_day(value: object) -> object:
    """Any spelling that can mean only one day. Pydantic would read 2018 as seconds since 1970."""
    if isinstance(value, date):
        return value
    try:
        # A part that the text lacks comes from the default, so the two readings then differ.
        readings = {
            parser.parse(
                str(value), default=default, dayfirst=day_first and not YEAR_FIRST.match(str(value))
            ).date()
            for default, day_first in ((datetime(2000, 1, 1), False), (datetime(2004, 3, 3), True))
        }
    except ValueError, OverflowError:
        readings = set()
    if len(readings) != 1:
        raise ValueError("write the date as YYYY-MM-DD")
    return readings.pop()


Day = Annotated[date, BeforeValidator(_as_day)]


def listed(value: object) -> object:
    """`a,b` on a command line means `[a, b]`."""
    if isinstance(value, str):
        return [item.strip() for item in value.split(",") if item.strip()]
    return [value] if isinstance(value, int | float) else value


Listed = BeforeValidator(listed)

"""The base of every group of settings."""

from datetime import date
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict


class Section(BaseModel):
    """Immutable, and strict about unknown keys."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def _not_a_number(value: object) -> object:
    # Pydantic would read 2018 as seconds since 1970.
    if isinstance(value, int | float) or (isinstance(value, str) and value.isdigit()):
        raise ValueError("write the date as YYYY-MM-DD")
    return value


Day = Annotated[date, BeforeValidator(_not_a_number)]

"""Settings for reading source files."""

import codecs
from typing import Literal

from pydantic import Field, PositiveFloat, field_validator

from patent_spark.settings.base import Section


class IngestSettings(Section):
    """How files are read."""

    date_order: Literal["auto", "day_first", "month_first"] = Field(
        default="auto", description="`day_first` or `month_first`, for dates such as 01/02/2024"
    )
    encoding: str = Field(
        default="utf-8",
        description="Of the text files that you name one by one, such as `cp1252`. Files found "
        "in a folder are UTF-8",
    )
    replace: bool = Field(default=False, description="Withdraw what the given paths held before")
    max_unpacked_gib: PositiveFloat = Field(default=200.0, description="The largest unpacked file")

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        try:
            "".encode(name)
            return codecs.lookup(name).name
        except LookupError:
            raise ValueError("give an encoding such as utf-8, cp1252 or utf-16") from None

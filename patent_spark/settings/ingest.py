"""Settings for reading source files."""

import codecs
from typing import Literal

from pydantic import PositiveFloat, field_validator

from patent_spark.settings.section import Section


class IngestSettings(Section):
    """How files are read."""

    date_order: Literal["auto", "day_first", "month_first"] = "auto"
    encoding: str = "utf-8"
    replace: bool = False
    max_unpacked_gib: PositiveFloat = 200.0

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        try:
            "".encode(name)
            return codecs.lookup(name).name
        except LookupError:
            raise ValueError("give an encoding such as utf-8, cp1252 or utf-16") from None

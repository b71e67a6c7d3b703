"""How a file in `patent_spark/sources` describes a layout."""

import importlib
import pkgutil
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from typing import TYPE_CHECKING, Any

from patent_spark import sources

if TYPE_CHECKING:
    import pyarrow as pa

    from patent_spark.ingestion.rows import Rows

Converter = Callable[["Rows"], None]


class Rank(IntEnum):
    """Where two sources both have a value, the higher rank's is kept. The numbers are stored."""

    UNUSED = 0
    GOOGLE_SEARCH = 10
    LENS = 20
    OWN = 30
    OLD_COUNTED_CLAIMS = 34
    COUNTED_CLAIMS = 35
    BIGQUERY = 40
    OLD_PATENTSVIEW = 50
    FULL_TEXT = 60
    PATENTSVIEW = 70
    # Only between copies of a record with the same update date. The dataset adds later grants.
    ASSIGNMENT_XML = 80
    ASSIGNMENT_DATASET = 90


@dataclass(frozen=True)
class TableSource:
    """A table in any format, known by its column names.

    `required` and `optional` list columns, separated by spaces. `a|b` is column `a`, which may
    also be headed `b`. Letter case, spaces and punctuation in a header do not matter.
    """

    name: str
    convert: Converter | None  # None for a table that is not needed
    rank: Rank
    required: str
    optional: str = ""
    # People make the file, so its headers vary, and bytes that are no text are a wrong encoding.
    handmade: bool = False
    # A further test, given the columns that were found and the number of headers.
    accepts: Callable[[set[str], int], bool] | None = None

    def columns(self, headers: Iterable[str]) -> dict[str, str]:
        """The header that stands for each of this source's columns."""
        present = {header_key(header): header for header in reversed(list(headers))}
        found: dict[str, str] = {}
        for column in f"{self.required} {self.optional}".split():
            names = column.split("|")
            for key in filter(present.__contains__, map(header_key, names)):
                found.setdefault(names[0], present[key])
        return found

    def lacks(self, headers: Iterable[str]) -> list[str]:
        """The required columns that are not among `headers`."""
        found = self.columns(headers)
        needed = (column.split("|")[0] for column in self.required.split())
        return [column for column in needed if column not in found]


@dataclass(frozen=True)
class XmlSource:
    """XML that repeats a record element. `extract` gives a record as one row of `schema`."""

    name: str
    convert: Converter
    rank: Rank
    extract: Mapping[str, Callable[[Any], dict[str, Any]]]  # by the record's tag
    schema: "pa.Schema"
    envelope: str | None = None  # the element around all the records
    omit: tuple[str, ...] = ()  # long elements that are cut out unparsed
    sgml: tuple[str, ...] = ()  # records whose empty elements do not close; read in lower case


Source = TableSource | XmlSource


def header_key(header: str) -> str:
    """`Patent No.`, `patent_no` and `Patent #` are one header."""
    return re.sub(r"[\W_]", "", header.replace("#", "no").casefold()).replace("licenc", "licens")


@cache
def all_sources() -> list[Source]:
    """The `SOURCES` of every module in `patent_spark/sources`."""
    modules = pkgutil.iter_modules(sources.__path__, f"{sources.__name__}.")
    return [source for m in modules for source in importlib.import_module(m.name).SOURCES]


def table_sources() -> list[TableSource]:
    """The sources that are tables."""
    return [source for source in all_sources() if isinstance(source, TableSource)]


def match_table(headers: list[str]) -> TableSource | None:
    """The source that has its required columns here and explains the most headers."""
    best, most = None, (False, 0, False)
    for source in table_sources():
        found = set(source.columns(headers))
        if source.lacks(headers) or (source.accepts and not source.accepts(found, len(headers))):
            continue
        if (fit := (source.convert is None, len(found), not source.handmade)) > most:
            best, most = source, fit
    return best

"""How a file in `patent_spark/sources` describes a layout.

Raise a source's `version` when it would read the same file differently. The next `ingest` that is
given such a file then reads it again.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pyarrow as pa

    from patent_spark.sources.common.rows import Rows

Converter = Callable[["Rows"], None]


class Rank(IntEnum):
    """Where two sources both have a value, the higher rank's is kept. The numbers are stored."""

    UNUSED = 0
    GOOGLE_SEARCH = 10
    LENS = 20
    J_PLATPAT = 25
    OWN = 30
    OLD_COUNTED_CLAIMS = 34
    COUNTED_CLAIMS = 35
    BIGQUERY = 40
    OLD_PATENTSVIEW = 50
    HUPD = 55
    FULL_TEXT = 60
    PATEX = 65
    PATENTSVIEW = 70
    FEE_EVENTS = 72
    OWN_APPLICATIONS = 75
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
    # One file may be read twice: by a source of applications, and by one of patents or licences.
    of_applications: bool = False
    among_applications: Converter | None = None  # takes the place of `convert` in such a file
    one_of: tuple[str, ...] = ()  # optional columns, at least one of which is needed
    overrules: bool = False  # any source that explains more of the headers
    version: int = 1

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
        lacking = [column for column in needed if column not in found]
        if self.one_of and not found.keys() & self.one_of:
            lacking.append(" or ".join(self.one_of))
        return lacking


@dataclass(frozen=True)
class XmlSource:
    """XML that repeats a record element. `extract` gives a record as one row of `schema`."""

    name: str
    convert: Converter
    rank: Rank
    extract: Mapping[str, Callable[[Any], dict[str, Any]]]  # by the record's tag
    schema: pa.Schema
    envelope: str | None = None  # the element around all the records
    # By the record's tag, long elements that are cut out unparsed.
    omit: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    sgml: tuple[str, ...] = ()  # records whose empty elements do not close; read in lower case
    version: int = 1


@dataclass(frozen=True)
class FixedWidthSource:
    """Lines with no header, known by the pattern `line`."""

    name: str
    convert: Converter
    rank: Rank
    line: str
    fields: Mapping[str, tuple[int, int]]  # the first and the last column of each, counted from 1
    cumulative: bool = False  # each release repeats all earlier rows
    version: int = 1


Source = TableSource | XmlSource | FixedWidthSource


def header_key(header: str) -> str:
    """`Patent No.`, `patent_no` and `Patent #` are one header."""
    return re.sub(r"[\W_]", "", header.replace("#", "no").casefold()).replace("licenc", "licens")

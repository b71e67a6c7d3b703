"""CSV and TSV, with any common separator and with title rows above the header."""

import csv
import re
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.csv

from patent_spark.ingestion.formats.streams import (
    Input,
    Shard,
    WrongCutError,
    cut_off,
    record_blocks,
)
from patent_spark.ingestion.matching import match_tables
from patent_spark.sources.common.layout import TableSource
from patent_spark.sources.common.rows import Block

SEPARATORS = "\t,;|"
MAX_TITLE_ROWS = 30
# A row of one field. If the parser does not report it, an open quote has swallowed it.
END_MARK = uuid.uuid4().hex
MAX_HEADER_BYTES = 1 << 16
BOUNDARY_TRIES = 10_000  # lines
QUOTED = '"[^"]*+(?:""[^"]*+)*+"'


@dataclass(frozen=True)
class DelimitedReader:
    """Delimited text whose rows start `offset` bytes in."""

    input: Input
    source: TableSource
    headers: list[str]
    separator: str
    offset: int

    def blocks(self, shard: Shard) -> Iterator[Block]:
        """This shard of the rows."""
        wanted = list(dict.fromkeys(self.source.columns(self.headers).values()))
        last_boundary = self._guessed_boundary if shard.may_guess else self._scanned_boundary
        for data, is_last in record_blocks(self.input, shard, last_boundary, self.offset):
            text = self._as_utf8(data)
            table, broken = self._parse(text, wanted)
            if is_last and broken and text.endswith(broken[-1][1].encode()):
                raise cut_off(f"its last row has {broken[-1][0]}")
            yield Block(table, broken, partial(self._all_columns, text))

    def likely_record_start(self, window: bytes) -> int:
        """The start of a late line from which two whole rows follow.

        It may yet be inside quotes. The rows before it then end in an open quote, which `_parse`
        refuses. So every cut is proved by the block before it, back to the header.
        """
        separator = re.escape(self.separator)
        field = f'(?:{QUOTED}|[^"{separator}\r\n]*+)'
        row = f"(?:{field}{separator}){{{len(self.headers) - 1}}}{field}[\r\n]++"
        two_rows = re.compile((row * 2).encode())
        starts = islice(_line_starts_backwards(window), BOUNDARY_TRIES)
        return next((start for start in starts if two_rows.match(window, start)), 0)

    def _as_utf8(self, data: bytes) -> bytes:
        if b"\r" in data:
            data = data.replace(b"\r\n", b"\n")
        if data.isascii():
            return data
        # The offices' own files hold a few stray bytes.
        return data.decode(errors="strict" if self.source.handmade else "replace").encode()

    def _all_columns(self, text: bytes) -> pa.Table:
        return self._parse(text, self.headers)[0]

    def _parse(self, text: bytes, wanted: list[str]) -> tuple[pa.Table, list[tuple[str, str]]]:
        odd_rows = []

        def set_aside(row: pyarrow.csv.InvalidRow) -> str:
            odd_rows.append(row)
            return "skip"

        marked = b"".join([text, b"\n", END_MARK.encode(), b"\n"])
        table = pyarrow.csv.read_csv(
            pa.BufferReader(marked),
            pyarrow.csv.ReadOptions(
                use_threads=False, block_size=len(marked) + 1, column_names=self.headers
            ),
            pyarrow.csv.ParseOptions(
                delimiter=self.separator, newlines_in_values=True, invalid_row_handler=set_aside
            ),
            pyarrow.csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(wanted, pa.string()),
                include_columns=wanted,
            ),
        )
        if not odd_rows or odd_rows.pop().text != END_MARK:
            raise WrongCutError(
                "a quoted field never closes, so the file is cut off or has a stray quotation "
                "mark. Download it again, or correct the quotation mark."
            )
        return table, [
            (f"{row.actual_columns} fields where the header has {len(self.headers)}", row.text)
            for row in odd_rows
            if row.text.strip(SEPARATORS + " ")
        ]

    def _guessed_boundary(self, data: bytes) -> int:
        """A likely start with paired quotes before it. One `5" disk` upsets that count."""
        start = self.likely_record_start(data)
        quotes = np.count_nonzero(np.frombuffer(data, np.uint8, start) == ord('"'))
        return start if start and quotes % 2 == 0 else self._scanned_boundary(data)

    def _scanned_boundary(self, data: bytes) -> int:
        """The end of the last whole row, by the parser's own rules from the start of the block."""
        separator = re.escape(self.separator)
        field = f'(?:{QUOTED}|(?!"))[^{separator}\r\n]*+'
        rows_end = re.match(f"(?:(?:{field}{separator})*+{field}[\r\n])*+".encode(), data)
        return rows_end.end() if rows_end else 0


def _line_starts_backwards(data: bytes) -> Iterator[int]:
    end = len(data)
    while (end := data.rfind(b"\n", 0, end)) >= 0:
        yield end + 1


def header_candidates(head: bytes) -> Iterator[tuple[list[str], str, int]]:
    """Each early line, split by each separator: the cells, the separator and where it ends."""
    offset = 0
    for line in head.splitlines(keepends=True)[:MAX_TITLE_ROWS]:
        offset += len(line)
        text = line[:MAX_HEADER_BYTES].decode("utf-8-sig", errors="replace")
        for separator in filter(text.__contains__, SEPARATORS):
            cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
            yield cells, separator, offset


def unique_headers(cells: list[str]) -> list[str]:
    """Blank and repeated headers get their column's number."""
    return [
        cell if cell and cell not in cells[:index] else f"{cell} (column {index + 1})"
        for index, cell in enumerate(cells)
    ]


def recognise(file: Input, head: bytes) -> list[DelimitedReader]:
    """The readers, if one of the first lines is a known header."""
    for cells, separator, offset in header_candidates(head):
        if sources := match_tables(cells):
            headers = unique_headers(cells)
            return [DelimitedReader(file, source, headers, separator, offset) for source in sources]
    return []

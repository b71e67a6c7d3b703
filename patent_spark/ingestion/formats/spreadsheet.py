"""Excel and OpenDocument workbooks. Every sheet with a known header is read."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, MergedCellsNotSupported

from patent_spark.errors import UserError
from patent_spark.ingestion.formats.delimited import MAX_TITLE_ROWS, unique_headers
from patent_spark.ingestion.formats.streams import Input, Shard
from patent_spark.sources.common.layout import TableSource
from patent_spark.sources.common.rows import Block

OLD_EXCEL = b"\xd0\xcf\x11\xe0"
# The members by which a zip archive is known to be a workbook.
WORKBOOK_MEMBERS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
# A sheet is held in memory whole.
MAX_UNPACKED_BYTES = 2 << 30
BLOCK_ROWS = 50_000


@dataclass(frozen=True)
class SheetReader:
    """The rows of one sheet below its header."""

    input: Input
    source: TableSource
    header_row: int

    def blocks(self, shard: Shard) -> Iterator[Block]:
        """All the rows for the first shard, since a sheet cannot be read in parts."""
        if not shard.owns(0):
            return
        with _opened(self.input) as workbook:
            cells = _cells(workbook, self.input.sheet or "")
        headers = unique_headers(list(map(_as_written, cells[self.header_row])))
        for start in range(self.header_row + 1, len(cells), BLOCK_ROWS):
            columns = zip(*cells[start : start + BLOCK_ROWS], strict=True)
            yield Block(pa.table([list(map(_as_written, column)) for column in columns], headers))


def first_rows(file: Input) -> dict[str, list[list[str]]]:
    """The rows of each sheet that could be its header."""
    with _opened(file) as workbook:
        return {
            name: [list(map(_as_written, row)) for row in _cells(workbook, name, MAX_TITLE_ROWS)]
            for name in workbook.sheet_names
        }


def all_rows(file: Input) -> list[list[list[str]]]:
    """The rows of each sheet."""
    with _opened(file) as workbook:
        sheets = (_cells(workbook, name) for name in workbook.sheet_names)
        return [[list(map(_as_written, row)) for row in rows] for rows in sheets]


def _cells(workbook: CalamineWorkbook, name: str, rows: int | None = None) -> list[list[Any]]:
    """A cell merged downwards, as one date beside a deal's patents, stands in each of its rows."""
    try:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:  # OpenDocument
        return workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(nrows=rows)
    cells = sheet.to_python(nrows=rows)
    top, left = sheet.start or (0, 0)
    for (first, column), (last, _) in sheet.merged_cell_ranges:
        if first >= top and cells and 0 <= column - left < len(cells[0]):
            for row in cells[first - top + 1 : last - top + 1]:
                row[column - left] = cells[first - top][column - left]
    return cells


@contextmanager
def _opened(file: Input) -> Iterator[CalamineWorkbook]:
    with file.open() as stream:
        content = io.BytesIO(stream.read(MAX_UNPACKED_BYTES))
    try:
        yield CalamineWorkbook.from_filelike(content)
    except CalamineError as error:
        raise UserError(
            f"the workbook cannot be opened ({error}). Save it again, without a password."
        ) from None


def _as_written(cell: object) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)

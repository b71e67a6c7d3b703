"""Reads a portfolio as its owner keeps it: a bare list of numbers, or any table that has some."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from patent_spark.errors import UserError
from patent_spark.ingestion.formats import spreadsheet
from patent_spark.ingestion.formats.delimited import (
    MAX_TITLE_ROWS,
    header_candidates,
    unique_headers,
)
from patent_spark.ingestion.formats.streams import HEAD_BYTES, Input
from patent_spark.ingestion.recognition import ZIP, archive_members, naming
from patent_spark.records.numbers import application_ids, is_foreign, patent_ids, publication_ids
from patent_spark.settings.ingest import IngestSettings
from patent_spark.sources.common.layout import Rank, TableSource
from patent_spark.sources.common.rows import Block, Rows
from patent_spark.sources.own_patents import COLUMNS, NUMBER

MAX_BYTES, MAX_ROWS, MAX_COLUMNS = 200 << 20, 200_000, 500
PORTFOLIO = TableSource(
    "portfolio",
    None,
    Rank.UNUSED,
    "",
    f"{NUMBER}|display_key {COLUMNS} publication_number|pub_no publication_date id result_link "
    "description|summary|invention_description|invention_summary cited|cited_patents",
)
Cells = list[list[str]]


@dataclass(frozen=True)
class Portfolio:
    """Every row that is not empty, with the owner's own columns as text."""

    label: str
    table: pa.Table
    rows: Rows  # the same, by the columns' meanings


def read_portfolio(path: Path, settings: IngestSettings, label: str | None = None) -> Portfolio:
    """`label` names the file in errors, where its path would mean nothing to the user."""
    label = label or str(path)
    if not path.is_file():
        raise UserError(f"{label}: no such file. Check the path.")
    with naming(label):
        headers, *cells = _cells(Input(path, settings))
        cells = [row for row in cells if any(map(str.strip, row))]
        width = max(len(headers), *map(_filled_width, cells), 0)
        if not cells or len(cells) > MAX_ROWS or width > MAX_COLUMNS:
            raise UserError(
                f"it has {len(cells):,} rows and {width:,} columns. Give 1 to {MAX_ROWS:,} rows of "
                f"at most {MAX_COLUMNS} columns."
            )
    headers = unique_headers([*map(str.strip, headers), *[""] * (width - len(headers))])
    columns = zip(*((row + [""] * width)[:width] for row in cells), strict=True)
    table = pa.table([pa.array(column, pa.string()) for column in columns], headers)
    return Portfolio(label, table, Rows(Block(table), _meanings(headers), settings.date_order))


def _cells(file: Input) -> Cells:
    """The header, and the rows below it."""
    with file.open() as stream:
        magic = stream.read(4)
    if magic in (ZIP, spreadsheet.OLD_EXCEL):
        _check_size(sum(archive_members(file).values()) if magic == ZIP else file.stored_bytes)
        sheets = spreadsheet.all_rows(file)
        for rows in sheets:
            for number, row in enumerate(rows[:MAX_TITLE_ROWS]):
                if _is_header(row):
                    return rows[number:]
        return _bare_list(["\t".join(row) for rows in sheets for row in rows])
    with file.open_text() as stream:
        content = stream.read(MAX_BYTES + 1)
    _check_size(len(content))
    for cells, separator, offset in header_candidates(content[:HEAD_BYTES]):
        if _is_header(cells):
            return [cells, *_rows(content[offset:].decode(), separator)]
    lines = content.decode("utf-8-sig").splitlines()
    for number, line in enumerate(lines[:MAX_TITLE_ROWS]):
        if _is_header([line]):  # of one column, so a comma is part of a number or a text
            return [[line.strip('"')], *_rows("\n".join(lines[number + 1 :]), "\x1f")]
    return _bare_list(lines)


def _rows(text: str, separator: str) -> Iterator[list[str]]:
    csv.field_size_limit(MAX_BYTES)
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True
    )
    try:
        yield from reader
    except csv.Error as error:
        raise UserError(
            f"line {reader.line_num} below the header has a stray or unclosed quotation mark "
            f"({error}). Correct it, or save the file again from a spreadsheet."
        ) from None


def _bare_list(lines: list[str]) -> Cells:
    """A number a line, or several. A comma before exactly three digits is part of a number."""
    items = (
        item.strip(' "') for line in lines for item in re.split(r"[;\t|]|,(?!\d{3}(?!\d))", line)
    )
    numbers = pa.array(list(filter(None, items))[: MAX_ROWS + 1], pa.string())
    kinds = (spelled(numbers) for spelled in (patent_ids, publication_ids, application_ids))
    recognised = pc.or_(pc.coalesce(*kinds).is_valid(), is_foreign(numbers))
    if 2 * (pc.sum(recognised).as_py() or 0) <= len(numbers):
        raise UserError(
            "it is no list of patent numbers, and has no column headed `patent number`, "
            "`publication number`, `application number` or `abstract`. Add such a header."
        )
    return [["number"], *([number] for number in numbers.to_pylist())]


def _meanings(headers: list[str]) -> dict[str, str]:
    found = PORTFOLIO.columns(headers)
    if "result_link" in found and "id" in found:  # only Google's `id` is a patent's number
        found.setdefault("patent_number", found["id"])
    return found


def _is_header(cells: list[str]) -> bool:
    identifying = {
        "patent_number",
        "publication_number",
        "application_id",
        "abstract",
        "description",
    }
    return bool(identifying & _meanings(cells).keys())


def _filled_width(row: list[str]) -> int:
    return max(place + 1 for place, cell in enumerate(row) if cell.strip())


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise UserError(f"it holds over {MAX_BYTES >> 20} MiB. Split it, or drop its long columns.")

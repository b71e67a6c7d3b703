"""A table as CSV or Excel, in which text stays text and is never a formula."""

import csv
import io
import re
from typing import Any

import pyarrow as pa
import xlsxwriter

from patent_spark.licensing.horizons import PROBABILITY_COLUMNS
from patent_spark.licensing.labels.definitions import EVENT_WORDS

# What a spreadsheet would evaluate. A plain negative number is harmless.
FORMULA = re.compile(r"\s*(?!-[\d.,]*$)[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r]")
EXCEL_CELL_CHARACTERS = 32_767
NUMBER_FORMATS = {
    f"{name}{suffix}": shown
    for name, shown in (dict.fromkeys(PROBABILITY_COLUMNS, "0.00%") | {"percentile": "0.0"}).items()
    for suffix in ("", *(f"_{event}" for event in EVENT_WORDS))
}


def csv_bytes(table: pa.Table) -> bytes:
    """With the byte-order mark that Excel needs. A would-be formula gets an apostrophe."""

    def inert(cell: Any) -> Any:
        return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell

    text = io.StringIO()
    rows = zip(*(column.to_pylist() for column in table.columns), strict=True)
    csv.writer(text).writerows(map(inert, row) for row in (table.column_names, *rows))
    return text.getvalue().encode("utf-8-sig")


def excel_bytes(table: pa.Table) -> bytes:
    """One sheet with a filter. Excel cuts a cell at `EXCEL_CELL_CHARACTERS`."""
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as workbook:
        sheet, bold = workbook.add_worksheet("Patents"), workbook.add_format({"bold": True})
        for place, (name, column) in enumerate(zip(table.column_names, table.columns, strict=True)):
            numeric = pa.types.is_integer(column.type) or pa.types.is_floating(column.type)
            cells = (column if numeric else column.cast(pa.string())).to_pylist()
            write = sheet.write_number if numeric else sheet.write_string
            shown = workbook.add_format({"num_format": NUMBER_FORMATS.get(name, "General")})
            longest = 0 if numeric else max((len(cell or "") for cell in cells[:100]), default=0)
            sheet.set_column(place, place, min(max(len(name) + 4, longest + 2, 10), 60), shown)
            sheet.write_string(0, place, name, bold)
            for row, cell in enumerate(cells, start=1):
                if cell is not None and cell != "":
                    write(row, place, cell)
        sheet.autofilter(0, 0, len(table), table.num_columns - 1)
        sheet.freeze_panes(1, 0)
    return content.getvalue()

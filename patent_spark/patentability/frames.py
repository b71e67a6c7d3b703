"""A user's frame of applications, in the types of the table `applications`."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from patent_spark.errors import UserError
from patent_spark.records.applications import MAX_TEXT_CHARACTERS, TEXTS, ipc_codes
from patent_spark.records.arrays import as_text, map_distinct, to_mask
from patent_spark.records.dates import parse_dates
from patent_spark.records.numbers import whole_numbers


def applications_of(frame: pd.DataFrame) -> pa.Table:
    """Any column may be absent or have gaps, and a text may be a list of paragraphs."""
    columns = {name: _texts(frame, name) for name in (*TEXTS, "applicant", "firm")}
    longest = max(pc.max(pc.utf8_length(column)).as_py() or 0 for column in columns.values())
    if longest > MAX_TEXT_CHARACTERS:
        raise UserError(f"A text has over {MAX_TEXT_CHARACTERS:,} characters. Shorten it.")
    if (blank := to_mask(pc.coalesce(*(columns[name] for name in TEXTS)).is_null())).any():
        raise UserError(
            f"Row {frame.index[blank.argmax()]} has no text. Give a title, an abstract, claims or "
            "a description."
        )
    columns["ipc"] = map_distinct(_texts(frame, "ipc"), ipc_codes, pa.list_(pa.string()))
    readers = {"filing_date": parse_dates} | dict.fromkeys(
        ("inventor_count", "drawing_sheets"), whole_numbers
    )
    for name, read in readers.items():
        texts = _texts(frame, name)
        columns[name] = read(texts)
        if unread := texts.filter(columns[name].is_null()).drop_null().to_pylist():
            raise UserError(f"{name} cannot be {unread[0][:40]!r}. Correct it, or leave it empty.")
    return pa.table(columns)


def _texts(frame: pd.DataFrame, name: str) -> pa.Array:
    def text(cell: object) -> str | None:
        if pd.api.types.is_list_like(cell):
            return "\n".join(map(str, cell))  # type: ignore[call-overload]
        return None if pd.isna(cell) else str(cell).replace("\r\n", "\n")

    cells = frame[name] if name in frame else [None] * len(frame)
    return as_text(pa.array(map(text, cells), pa.string()))

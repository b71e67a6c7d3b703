"""A shortlist as a file, with the columns that `rank` writes. This runs in the worker."""

from typing import Literal

import numpy as np
import pyarrow as pa

from patent_spark.answers import sheets
from patent_spark.answers.portfolio import Portfolio
from patent_spark.answers.ranking import ranked
from patent_spark.explorer.loaded_scores import LoadedScores
from patent_spark.explorer.uploads import Upload
from patent_spark.sources.common.rows import Block, Rows

Format = Literal["csv", "xlsx"]
MEDIA_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
FACE = pa.schema(
    {"title": pa.string(), "owner": pa.string(), "subclass": pa.string(), "grant_date": pa.date32()}
)


def patents_file(loaded: LoadedScores, patents: np.ndarray, kind: Format) -> bytes:
    answers = loaded.require_patents()
    listed = answers.listed(patents)
    faces = pa.Table.from_pylist(listed, FACE)
    block = Block(pa.table({"number": pa.array([row["patent_id"] for row in listed], pa.string())}))
    rows = Rows(block, {"patent_number": "number"}, "auto")
    table = ranked(answers, Portfolio("the shortlist", faces, rows))
    return table_file(
        loaded, table.select(list(dict.fromkeys(["patent_id", *table.column_names]))), kind
    )


def table_file(_: LoadedScores, table: pa.Table, kind: Format) -> bytes:
    return sheets.csv_bytes(table) if kind == "csv" else sheets.excel_bytes(table)


def upload_rows(upload: Upload, patents: np.ndarray) -> pa.Table:
    """The rows of these patents in their order, and then the rows that name no known patent."""
    turns = {patent: turn for turn, patent in enumerate([*patents.tolist(), -1])}
    order = sorted((turns[p], row) for row, p in enumerate(upload.patents.tolist()) if p in turns)
    return upload.table.take(np.array([row for _, row in order], int))

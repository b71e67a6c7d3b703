"""A user's frame of patents as Arrow columns. Any column may be missing, and any cell null."""

import numpy as np
import pandas as pd
import pyarrow as pa

from patent_spark.licensing.features.featuriser import COUNTS
from patent_spark.licensing.term import STATUS_COLUMNS, TERM_COLUMNS
from patent_spark.platform.arrays import combine_chunks, list_items
from patent_spark.records.numbers import key_lists, patent_ids

TEXT = pa.string()
COUNTED = ("term_extension_days", "fees_paid")


def patent_columns(frame: pd.DataFrame, dated: bool, history: bool) -> dict[str, pa.Array]:
    """What the featuriser needs; and, if asked for, the dates and what the history needs."""
    columns = {name: _numbers(frame, name) for name in COUNTS}
    columns |= {name: _lists(frame, name) for name in ("cpc", "assignees")}
    columns["abstract"] = _texts(frame, "abstract")
    if dated or history:
        columns |= {name: _dates(frame, name) for name in ("filing_date", "grant_date")}
    if dated:
        for name in filter(frame.columns.__contains__, (*TERM_COLUMNS[2:], *STATUS_COLUMNS)):
            columns[name] = (_numbers if name in COUNTED else _dates)(frame, name)
    if history:
        numbers = pd.Series(_column(frame, "patent_id")).astype("string")
        columns |= {
            "patent_id": patent_ids(combine_chunks(pa.array(numbers)).cast(TEXT)),
            "inventors": _lists(frame, "inventors"),
            "independent_claim_count": _numbers(frame, "independent_claim_count"),
            "government_interest": _texts(frame, "government_interest"),
            "cited": _cited(frame),
        }
    return columns


def _column(frame: pd.DataFrame, name: str) -> np.ndarray:
    return frame[name].to_numpy() if name in frame else np.full(len(frame), None)


def _texts(frame: pd.DataFrame, name: str) -> pa.Array:
    return pa.array([c if isinstance(c, str) else None for c in _column(frame, name)], pa.string())


def _numbers(frame: pd.DataFrame, name: str) -> pa.Array:
    return pa.array(pd.to_numeric(_column(frame, name)), from_pandas=True).cast(pa.float64())


def _dates(frame: pd.DataFrame, name: str) -> pa.Array:
    days = pd.to_datetime(_column(frame, name), format="ISO8601").tz_localize(None)
    return pa.array(days.to_numpy("datetime64[D]"), from_pandas=True)


def _lists(frame: pd.DataFrame, name: str, items: pa.DataType | None = TEXT) -> pa.Array:
    """A cell is a list, a text with `;` between its items, or missing."""
    cells = [cell.split(";") if isinstance(cell, str) else cell for cell in _column(frame, name)]
    return pa.array(cells, items and pa.list_(items), from_pandas=True)


def _cited(frame: pd.DataFrame) -> pa.Array:
    """Patent numbers in any spelling, or the keys that `patents` has."""
    lists = _lists(frame, "cited", items=None)
    if lists.null_count == len(lists):
        return pa.nulls(len(lists), pa.list_(pa.int64()))
    if lists.type == pa.list_(pa.int64()):
        return lists
    return key_lists(*list_items(lists), len(lists))

"""Between Arrow columns and NumPy, without a Python step for each row."""

from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from patent_spark.platform.storage import for_arrow


def open_parquet(path: Path) -> pq.ParquetFile:
    """A Parquet file of the workspace, wherever that is."""
    name, filesystem = for_arrow(path)
    return pq.ParquetFile(name, filesystem=filesystem, pre_buffer=filesystem is not None)


def combine_chunks(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """The column as one array."""
    if not isinstance(column, pa.ChunkedArray):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()  # which copies


def without_views(table: pa.Table) -> pa.Table:
    """Plain strings and bytes in place of view types, which many of Arrow's functions lack."""

    def plain(kind: pa.DataType) -> pa.DataType:
        if pa.types.is_list(kind):
            return pa.list_(plain(kind.value_type))
        if pa.types.is_dictionary(kind):
            return plain(kind.value_type)
        return {pa.string_view(): pa.string(), pa.binary_view(): pa.binary()}.get(kind, kind)

    return table.cast(pa.schema([(field.name, plain(field.type)) for field in table.schema]))


def pack_vectors(vectors: np.ndarray) -> pa.Array:
    """Each row as bytes of half-precision values, which stream faster than lists of floats."""
    limit = np.finfo(np.float16).max
    values = np.clip(vectors, -limit, limit).astype(np.float16, order="C")
    offsets = np.arange(len(values) + 1, dtype=np.int32) * 2 * values.shape[1]
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(values)]
    return pa.Array.from_buffers(pa.binary(), len(values), buffers)


def unpack_vectors(column: pa.Array | pa.ChunkedArray, width: int) -> np.ndarray:
    """The (rows, width) float16 view of a packed column that has no nulls."""
    packed = combine_chunks(column).cast(pa.binary())
    if not len(packed) or not width:
        return np.zeros((len(packed), width), np.float16)
    _, offsets, data = packed.buffers()
    start = np.frombuffer(offsets, np.int32)[packed.offset]
    return np.frombuffer(data, np.float16, len(packed) * width, start).reshape(-1, width)


def unit_length(vectors: np.ndarray) -> np.ndarray:
    """Each row scaled to length 1, in single precision. A row of zeros stays so."""
    vectors = vectors.astype(np.float32, copy=False)
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9))


def list_items(column: pa.Array | pa.ChunkedArray) -> tuple[np.ndarray, pa.Array]:
    """The row of every item that is not null in a list column, and the items."""
    items = pc.list_flatten(combine_chunks(column))
    lengths = pc.list_value_length(combine_chunks(column)).fill_null(0).to_numpy()
    rows = np.repeat(np.arange(len(lengths)), lengths)
    if items.null_count:
        return rows[items.is_valid().to_numpy(zero_copy_only=False)], items.drop_null()
    return rows, items


def look_up(strings: pa.Array, index_of: Callable[[str], int]) -> np.ndarray:
    """`index_of` for every string, called once for each distinct one."""
    encoded = strings.dictionary_encode()
    distinct = encoded.dictionary.to_pylist()
    indices = np.fromiter(map(index_of, distinct), np.int32, len(distinct))
    return indices[encoded.indices.to_numpy()]


def day_numbers(dates: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """Days since 1970 of a date column that has no nulls."""
    return np.asarray(combine_chunks(dates).cast(pa.int32()))


def day_number(day: date | np.datetime64) -> int:
    """Days since 1970."""
    return int(np.array(day, "datetime64[D]").astype(int))


def search(
    ascending: np.ndarray, wanted: np.ndarray, side: Literal["left", "right"] = "left"
) -> np.ndarray:
    """`np.searchsorted`, which is three times as fast on millions if it is asked in order."""
    order, places = np.argsort(wanted), np.empty(len(wanted), np.intp)
    places[order] = np.searchsorted(ascending, wanted[order], side)
    return places


def positions_in(ascending: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Where each wanted value stands, or -1."""
    if not len(ascending):
        return np.full(len(wanted), -1)
    places = np.minimum(search(ascending, wanted), len(ascending) - 1)
    return np.where(ascending[places] == wanted, places, -1)


def first_items(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """The first item of each list that is not null; null where there is none."""
    rows, items = list_items(column)
    first = np.searchsorted(rows, np.arange(len(column)))
    return items.take(pa.array(first, mask=np.append(rows, -1)[first] != np.arange(len(column))))


def percentiles(ascending: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The percentage of `ascending` that each value exceeds, with ties counting a half."""
    below, up_to = search(ascending, values), search(ascending, values, "right")
    return np.where(np.isnan(values), np.nan, 50 * (below + up_to) / max(len(ascending), 1))

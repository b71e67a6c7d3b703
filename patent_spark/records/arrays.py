"""Small operations on Arrow arrays that the readers and the merge share."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from patent_spark.platform.arrays import combine_chunks, list_items


def to_mask(mask: pa.Array | pa.ChunkedArray | np.ndarray) -> np.ndarray:
    """A mask as NumPy booleans, with null as false."""
    return mask if isinstance(mask, np.ndarray) else np.asarray(pc.fill_null(mask, False))


def null_unless(values: pa.Array, mask: pa.Array | np.ndarray) -> pa.Array:
    """The values where `mask` holds, and null elsewhere."""
    keep = to_mask(mask)
    return values if keep.all() else values.take(pa.array(np.arange(len(keep)), mask=~keep))


def as_text(values: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Any plain column as trimmed strings, with null for a blank."""
    values = combine_chunks(values)
    if pa.types.is_floating(values.type):
        # pandas turns integers with a gap into floats, which Arrow would write as 2.01e+10.
        values = map_distinct(values, lambda x: f"{x:.15g}" if x == x else None, pa.string())
    text = pc.utf8_trim_whitespace(values.cast(pa.string()))
    return null_unless(text, pc.not_equal(text, ""))


def map_distinct(values: pa.Array, function: Callable[[Any], Any], kind: pa.DataType) -> pa.Array:
    """Call `function` once for each distinct value. Null stays null."""
    encoded = pc.dictionary_encode(values)
    results = pa.array([function(value) for value in encoded.dictionary.to_pylist()], kind)
    return results.take(encoded.indices)


def run_starts(ordered: np.ndarray) -> np.ndarray:
    """A mask of the first value in each run of equal values."""
    starts = np.ones(len(ordered), bool)
    starts[1:] = ordered[1:] != ordered[:-1]
    return starts


def value_codes(values: pa.Array) -> np.ndarray:
    """A number below `len(values)` for each value, equal for equal values."""
    return np.asarray(pc.dictionary_encode(values, null_encoding="encode").indices)


def first_occurrences(owners: np.ndarray, values: pa.Array) -> np.ndarray:
    """A mask of the values that their owner does not already have. Owners are row numbers."""
    first = np.bincount(owners)[owners] == 1  # most have one value, and are spared its hashing
    others = np.flatnonzero(~first)
    codes = value_codes(values.take(others) if first.any() else values)
    pairs = owners[others].astype(np.int64) * len(values) + codes
    order = np.argsort(pairs, kind="stable")
    first[others[order[run_starts(pairs[order])]]] = True
    return first


def as_lists(owners: np.ndarray, values: pa.Array, length: int) -> pa.Array:
    """`length` lists, given each value's row number in ascending order. Empty lists are null."""
    counts = np.bincount(owners, minlength=length)
    offsets = np.concatenate([[0], np.cumsum(counts)]).astype(np.int32)
    return pa.ListArray.from_arrays(offsets, values, mask=pa.array(counts == 0))


def distinct_lists(owners: np.ndarray, values: pa.Array, length: int) -> pa.Array:
    """As `as_lists`, without nulls and repeats."""
    keep = first_occurrences(owners, values) & to_mask(values.is_valid())
    return as_lists(owners[keep], values.filter(keep), length)


def ascending_lists(owners: np.ndarray, values: np.ndarray, length: int) -> pa.Array:
    """As `distinct_lists`, for integers below 2**36, which are put in order."""
    pairs = np.sort((owners << 36) + values)
    pairs = pairs[run_starts(pairs)]
    return as_lists(pairs >> 36, pa.array(pairs & (1 << 36) - 1), length)


def tidy_lists(lists: pa.Array, clean: Callable[[pa.Array], pa.Array] = as_text) -> pa.Array:
    """Lists with every item cleaned, and without blanks and repeats."""
    owners, items = list_items(lists)
    return distinct_lists(owners, clean(items), len(lists))

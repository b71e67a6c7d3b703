"""Builds the Arrow columns of simulated tables."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def text(*parts: np.ndarray | pa.Array | str) -> pa.Array:
    """Row by row, the parts written one after another."""
    columns = [p if isinstance(p, str) else pa.array(p).cast(pa.string()) for p in parts]
    return pc.binary_join_element_wise(*columns, "")


def lists(values: pa.Array, lengths: np.ndarray) -> pa.Array:
    """`values` cut into consecutive lists."""
    return pa.ListArray.from_arrays(np.r_[0, np.cumsum(lengths)].astype(np.int32), values)


def dates(days: np.ndarray, absent: np.ndarray | None = None) -> pa.Array:
    """From days since 1970."""
    return pa.array(days.astype(np.int32), pa.date32(), mask=absent)

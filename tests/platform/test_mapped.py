import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from patent_spark.platform.mapped import load_arrays, save_batches


@dataclass
class Columns:
    pairs: np.ndarray


@given(st.lists(st.integers(0, 12), min_size=1, max_size=4))
def test_arrays_saved_in_parts_load_as_if_saved_whole(lengths):
    pairs = np.arange(2 * sum(lengths), dtype=np.int32).reshape(-1, 2)
    batches = [{"pairs": part} for part in np.split(pairs, np.cumsum(lengths)[:-1])]
    with tempfile.TemporaryDirectory() as folder:
        save_batches(batches, Path(folder))
        np.testing.assert_array_equal(load_arrays(Columns, Path(folder)).pairs, pairs, strict=True)

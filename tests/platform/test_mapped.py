import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from patent_spark.platform.mapped import load_arrays, save_batches


@dataclass
class Columns:
    texts: pa.Array
    pairs: np.ndarray


@given(st.lists(st.lists(st.none() | st.text(max_size=5), max_size=12), min_size=1, max_size=4))
def test_arrays_saved_in_parts_load_as_if_saved_whole(parts):
    texts = pa.array([text for part in parts for text in part], pa.string())
    pairs = np.arange(2 * len(texts), dtype=np.int32).reshape(-1, 2)
    stops = np.cumsum([len(part) for part in parts])
    batches = [
        {"texts": texts[stop - len(part) : stop], "pairs": pairs[stop - len(part) : stop]}
        for part, stop in zip(parts, stops, strict=True)
    ]
    with tempfile.TemporaryDirectory() as folder:
        save_batches(batches, Path(folder))
        loaded = load_arrays(Columns, Path(folder))
        assert loaded.texts == texts
        np.testing.assert_array_equal(loaded.pairs, pairs, strict=True)
        assert len(list(Path(folder).iterdir())) == 2

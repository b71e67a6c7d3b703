import errno
import resource
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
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


def test_a_write_that_runs_out_of_room_gives_the_systems_reason(tmp_path):
    """A limit on the size of files lets the header through, as a disk that fills does."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4096, before[1]))
    try:
        with pytest.raises(OSError) as raised:
            save_batches([{"pairs": np.zeros(100_000)}], tmp_path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert raised.value.errno == errno.EFBIG

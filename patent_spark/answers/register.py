"""Finds patents by any of their three numbers."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from patent_spark.platform.arrays import positions_in
from patent_spark.records.numbers import key_array


@dataclass(frozen=True)
class Register:
    """Maps a number to its patent's row in `keys`, which is sorted. A shared number maps to -1."""

    keys: np.ndarray
    granted: np.ndarray
    application_id: np.ndarray  # (2, numbers): ascending numbers, and the patent of each
    publication_id: np.ndarray

    def named_by(self, kind: str, numbers: pa.Array | pa.ChunkedArray) -> np.ndarray:
        """The patent of each normalised number of one of `schemas.NUMBERS`, or -1."""
        if kind == "patent_id":
            return positions_in(self.keys, key_array(numbers))
        values, patents = getattr(self, kind)
        places = positions_in(values, key_array(numbers))
        places[places >= 0] = patents[places[places >= 0]]
        return places

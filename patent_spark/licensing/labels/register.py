"""Finds patents by any of their three numbers."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from patent_spark.platform.arrays import day_numbers, positions_in
from patent_spark.platform.tables import Table
from patent_spark.records.numbers import key_array
from patent_spark.records.schemas import NUMBERS


@dataclass(frozen=True)
class Register:
    """A patent is its place among the ascending `keys`. A number that two patents share is none."""

    keys: np.ndarray
    granted: np.ndarray
    application_id: np.ndarray  # (2, numbers): ascending numbers, and the patent of each
    publication_id: np.ndarray

    def named_by(self, kind: str, numbers: pa.Array | pa.ChunkedArray) -> np.ndarray:
        """The patent of each normalised number of one of the `NUMBERS`, or -1."""
        if kind == "patent_id":
            return positions_in(self.keys, key_array(numbers))
        values, patents = getattr(self, kind)
        places = positions_in(values, key_array(numbers))
        places[places >= 0] = patents[places[places >= 0]]
        return places

    def find(self, rows: pa.Table) -> tuple[np.ndarray, np.ndarray]:
        """Each row's patent, or -1, and which of the `NUMBERS` that it has named it."""
        patent, by = np.full(len(rows), -1), np.zeros(len(rows), np.int8)
        for index, kind in enumerate(NUMBERS):
            if kind in rows.column_names:
                unknown = np.flatnonzero(patent < 0)
                patent[unknown], by[unknown] = self.named_by(kind, rows[kind].take(unknown)), index
        return patent, by


def read_register(patents: Table, version: int | None = None) -> Register:
    rows = patents.query(f"SELECT {', '.join(NUMBERS)}, grant_date FROM t", version)
    keys, *others = (key_array(rows[name]) for name in NUMBERS)
    order, indexes = np.argsort(keys, kind="stable"), []
    for numbers in others:
        values, holder, holders = np.unique(numbers[order], return_index=True, return_counts=True)
        sure = (holders == 1) & (values >= 0)
        indexes.append(np.array([values[sure], holder[sure]]))
    return Register(keys[order], day_numbers(rows["grant_date"])[order], *indexes)

"""The staged rows of one table, divided into ranges of keys that each fit one task's memory."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path, PurePath

import numpy as np
import pyarrow as pa

from patent_spark.ingestion.ledger import Ledger, SortedFile
from patent_spark.platform.arrays import open_parquet

RANGE_BYTES = 96 << 20
# What sorting and gathering cost for a row, beyond its stored size.
ROW_OVERHEAD_BYTES = 32


@dataclass(frozen=True)
class Origin:
    """Where a run of staged rows came from, which decides between it and others."""

    path: Path
    run: SortedFile
    rank: int
    batch: int
    order: int  # of the file among all that were read
    name: str  # of the file, without folder and endings: the same for every release of a table


@dataclass(frozen=True)
class KeyRange:
    """The keys from `low` up to but not including `high`, and the row groups that hold them."""

    low: int
    high: int
    groups: list[tuple[Origin, list[int]]]
    only: np.ndarray | None  # the keys to rebuild, or None for all

    def load(self) -> dict[str, list[tuple[Origin, pa.Table]]]:
        """The staged rows in this range by part, oldest first."""
        parts = defaultdict(list)
        for origin, groups in self.groups:
            with open_parquet(origin.path) as file:
                staged = file.read_row_groups(groups, use_threads=False)
            keys = staged["key"].to_numpy()
            start, stop = np.searchsorted(keys, [self.low, self.high])
            staged = staged.slice(start, stop - start)
            if self.only is not None:
                staged = staged.filter(np.isin(keys[start:stop], self.only))
            if len(staged):
                parts[origin.run.part].append((origin, staged))
        return dict(parts)


def origins(ledger: Ledger, table: str) -> list[Origin]:
    """The runs that feed `table`, oldest first."""
    readings = [(e.batch, reading) for e in ledger.files.values() for reading in e.readings]
    return [
        Origin(ledger.folder / run.path, run, reading.rank, batch, order, _name(reading.label))
        for order, (batch, reading) in enumerate(readings)
        for run in reading.runs
        if run.table == table
    ]


def keys_of(runs: list[Origin]) -> np.ndarray:
    """The distinct keys that some runs mention, in order."""
    keys = [np.unique(open_parquet(r.path).read(["key"])["key"].to_numpy()) for r in runs]
    return np.unique(np.concatenate(keys))


def key_ranges(runs: list[Origin], only: np.ndarray | None = None) -> list[KeyRange]:
    """Ranges of similar size that cover every key, or the keys in `only`. Reads only footers."""

    def wanted(low: int, high: int) -> bool:
        return only is None or bool(only.searchsorted(low) < only.searchsorted(high, "right"))

    found = []
    for index, origin in enumerate(runs):
        if not wanted(origin.run.low, origin.run.high):
            continue
        footer = open_parquet(origin.path).metadata
        for number in range(footer.num_row_groups):
            group = footer.row_group(number)
            keys = group.column(0).statistics
            if wanted(keys.min, keys.max):
                size = group.total_byte_size + ROW_OVERHEAD_BYTES * group.num_rows
                found.append((keys.min, keys.max, size, index, number))
    if not found:
        return []
    lows, highs, sizes, indices, numbers = np.array(sorted(found), np.int64).T
    _, firsts = np.unique((np.cumsum(sizes) - sizes) // RANGE_BYTES, return_index=True)
    edges = [*np.unique(lows[firsts]).tolist(), int(highs.max()) + 1]
    ranges = []
    for low, high in pairwise(edges):
        groups = defaultdict(list)
        for row in np.flatnonzero((lows < high) & (highs >= low)):
            groups[int(indices[row])].append(int(numbers[row]))
        keys = None if only is None else only[(only >= low) & (only < high)]
        listed = [(runs[index], sorted(groups[index])) for index in sorted(groups)]
        ranges.append(KeyRange(low, high, listed, keys))
    return ranges


def _name(label: str) -> str:
    name = PurePath(label.rpartition(":")[2]).name.lower()
    for ending in (".gz", ".tsv", ".csv"):
        name = name.removesuffix(ending)
    return name

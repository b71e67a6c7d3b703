"""Which rows each worker reads. Planned from row counts, so no worker ever waits for another."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import numpy as np

from patent_spark.platform.arrays import open_parquet
from patent_spark.platform.tables import Table

CHUNK_ROWS = 32_768  # what one worker reads and shuffles at a time


@dataclass(frozen=True)
class Span:
    """Rows `start` to `stop` of one row group."""

    path: Path
    row_group: int
    start: int
    stop: int


@dataclass(frozen=True)
class CyclicRowGroups:
    """The rows of one partition, in their stored order, the first following the last."""

    groups: tuple[Span, ...]

    @cached_property
    def _starts(self) -> np.ndarray:
        return np.cumsum([0, *(group.stop for group in self.groups)])

    def __len__(self) -> int:
        return int(self._starts[-1])

    def window(self, start: int, count: int) -> list[Span]:
        """`count` rows from position `start` on."""
        spans = []
        while count:
            start %= len(self)
            index = int(np.searchsorted(self._starts, start, side="right")) - 1
            group, first = self.groups[index], start - int(self._starts[index])
            taken = min(count, group.stop - first)
            spans.append(Span(group.path, group.row_group, first, first + taken))
            start, count = start + taken, count - taken
        return spans


@dataclass(frozen=True)
class Chunk:
    """One worker's part of a stretch of an epoch."""

    events: list[Span]
    censored: list[Span]
    rows_of_all_workers: int
    shuffle_seed: tuple[int, ...] | None


@dataclass(frozen=True)
class SplitFiles:
    """Where the rows of one split are."""

    events: CyclicRowGroups
    censored: CyclicRowGroups

    def chunks(
        self, censored_rows: int, epoch: int, rank: int, workers: int, seed: int | None
    ) -> list[Chunk]:
        """Every event and the next `censored_rows` others, dealt evenly to chunks and workers.

        The stored order is random, so each epoch's window is a new random sample.
        """
        total = len(self.events) + censored_rows
        count = max(1, -(-total // (CHUNK_ROWS * workers)))
        events = even_parts(len(self.events), count * workers)
        others = even_parts(censored_rows, count * workers)
        chunks = []
        for index in range(count):
            (first, last), (start, stop) = (
                part[index * workers + rank] for part in (events, others)
            )
            chunks.append(
                Chunk(
                    self.events.window(first, last - first),
                    self.censored.window(epoch * censored_rows + start, stop - start),
                    total // count,
                    None if seed is None else (seed, epoch, index, rank),
                )
            )
        return chunks


def even_parts(total: int, parts: int) -> list[tuple[int, int]]:
    """Start and stop of `parts` consecutive ranges whose lengths differ by at most one."""
    return list(pairwise(total * index // parts for index in range(parts + 1)))


def split_files(table: Table, version: int, split: str) -> SplitFiles:
    """The row groups of one split of `version`."""
    files = table.files(version)
    files.sort(key=lambda file: (file["min.shuffle_key"], file["path"]))

    def row_groups(event: bool) -> CyclicRowGroups:
        groups = []
        for file in files:
            if (file["partition.split"], file["partition.event"]) == (split, event):
                path = file["path"]
                with open_parquet(path) as opened:
                    footer = opened.metadata
                sizes = (footer.row_group(index).num_rows for index in range(footer.num_row_groups))
                groups += [Span(path, index, 0, size) for index, size in enumerate(sizes) if size]
        return CyclicRowGroups(tuple(groups))

    return SplitFiles(row_groups(True), row_groups(False))

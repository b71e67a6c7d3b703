"""One worker's view of a split: its batches, streamed by Petastorm."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import torch

from patent_spark.licensing.features.featuriser import InputShape
from patent_spark.licensing.models.fitted import network_outputs
from patent_spark.licensing.models.inputs import Inputs
from patent_spark.licensing.models.networks import Network
from training.distributed.process_group import ProcessGroup
from training.streaming.petastorm_reader import read_chunks
from training.streaming.plan import Chunk, SplitFiles, even_parts

CPU = torch.device("cpu")
MIN_CENSORED_SAMPLE = 4_000  # below this, sampling saves no time worth its noise
LABELS = pa.schema({"duration_days": pa.int32(), "follow_up_days": pa.int32()})
INPUTS = {
    "numbers": pa.list_(pa.float32()),
    "text": pa.binary(),
    "cpc_ids": pa.list_(pa.int32()),
    "assignee_ids": pa.list_(pa.int32()),
}
ROWS = pa.unify_schemas([LABELS, pa.schema(INPUTS)])


class Labels(NamedTuple):
    """One value a row. A sampled censored row has the `weight` of all those it stands for."""

    event: np.ndarray
    duration_days: np.ndarray
    follow_up_days: np.ndarray
    weight: np.ndarray


class Batch(NamedTuple):
    inputs: Inputs
    labels: Any  # `Labels`, or another named tuple of arrays

    def rows(self, start: int, stop: int) -> Batch:
        return Batch(
            self.inputs.rows(start, stop), self.labels._make(c[start:stop] for c in self.labels)
        )


class Reading(NamedTuple):
    """The columns to read, and how those rows and their labels become a batch."""

    schema: pa.Schema
    decode: Callable[[pa.Table, InputShape, Labels], Batch]


AS_STORED = Reading(ROWS, lambda rows, shape, labels: Batch(Inputs.from_arrow(rows, shape), labels))


@dataclass(frozen=True)
class Split:
    """Every worker gets the same number of batches, though some may be empty."""

    files: SplitFiles
    shape: InputShape
    process_group: ProcessGroup
    reading: Reading = AS_STORED

    def sample_size(self, censored_per_event: float | None) -> int:
        """The censored rows that go with all the events; None means every one."""
        if censored_per_event is None:
            return len(self.files.censored)
        wanted = max(round(censored_per_event * len(self.files.events)), MIN_CENSORED_SAMPLE)
        return min(wanted, len(self.files.censored))

    def epochs(
        self,
        epochs: range,
        censored_per_event: float | None,
        batch_size: int,
        seed: int,
        device: torch.device = CPU,
    ) -> Generator[Iterator[Batch]]:
        """Shuffled batches for each epoch. `batch_size` counts the rows of all workers together."""
        sample = self.sample_size(censored_per_event)
        plans = [self._plan(sample, epoch, seed) for epoch in epochs]
        with closing(
            self._read([chunk for plan in plans for chunk in plan], sample, device)
        ) as chunks:
            for plan in plans:
                steps = max(1, round(plan[0].rows_of_all_workers / batch_size))
                yield (
                    chunk.rows(start, stop)
                    for chunk in islice(chunks, len(plan))
                    for start, stop in even_parts(len(chunk.inputs), steps)
                )

    def chunks(self, censored_per_event: float | None = None) -> Generator[Batch]:
        """This worker's rows in a fixed order: all of them, or always the same sample."""
        sample = self.sample_size(censored_per_event)
        return self._read(self._plan(sample), sample)

    @cached_property
    def labels(self) -> Labels:
        """The labels of all workers' rows, in the order of `outputs`."""
        parts = read_chunks(self._plan(len(self.files.censored)), LABELS, partial(labels_of, 1.0))
        own = np.concatenate([np.column_stack(labels[:3]) for labels in parts])
        event, duration, follow_up = self.process_group.gather_array(own).T
        return Labels(event.astype(bool), duration, follow_up, np.ones(len(event)))

    def outputs(self, networks: list[Network]) -> np.ndarray:
        """The networks' outputs for all workers' rows: a few numbers a patent."""
        own = [network_outputs(networks, chunk.inputs) for chunk in self.chunks()]
        return self.process_group.gather_array(np.concatenate(own))

    def _plan(self, sample: int, epoch: int = 0, seed: int | None = None) -> list[Chunk]:
        return self.files.chunks(
            sample, epoch, self.process_group.rank, self.process_group.size, seed
        )

    def _read(
        self, chunks: list[Chunk], sample: int, device: torch.device = CPU
    ) -> Generator[Batch]:
        weight = len(self.files.censored) / max(sample, 1)

        def decode(rows: pa.Table) -> Batch:
            inputs, labels = self.reading.decode(rows, self.shape, labels_of(weight, rows))
            return Batch(inputs.to(device), labels)  # a whole chunk, while the last one trains

        return read_chunks(chunks, self.reading.schema, decode)


def joined_labels(parts: list[Any]) -> Any:
    """The labels of several batches, one after another."""
    return parts[0]._make(map(np.concatenate, zip(*parts, strict=True)))


def labels_of(censored_weight: float, rows: pa.Table) -> Labels:
    event, duration, follow_up = (rows[name].to_numpy() for name in Labels._fields[:3])
    return Labels(event, duration, follow_up, np.where(event, 1.0, censored_weight))

"""Featurised rows as tensors."""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import torch

from patent_spark.licensing.features.featuriser import InputShape
from patent_spark.platform.arrays import combine_chunks, unpack_vectors

# Arrow's memory is read-only, and nothing here writes to it.
warnings.filterwarnings("ignore", "The given NumPy array is not writable")


@dataclass(frozen=True)
class Bags:
    """A list of ids for each row: row i holds `ids[offsets[i]:offsets[i + 1]]`."""

    ids: torch.Tensor
    offsets: torch.Tensor

    @classmethod
    def from_arrow(cls, column: pa.Array | pa.ChunkedArray) -> Self:
        lists = combine_chunks(column)
        offsets = lists.offsets.to_numpy().astype(np.int64)
        ids = lists.flatten().to_numpy().astype(np.int64)
        return cls(torch.from_numpy(ids), torch.from_numpy(offsets - offsets[0]))

    def rows(self, start: int, stop: int) -> Bags:
        offsets = self.offsets[start : stop + 1]
        return Bags(self.ids[int(offsets[0]) : int(offsets[-1])], offsets - offsets[0])

    def row_of_each_id(self) -> torch.Tensor:
        return torch.repeat_interleave(self.offsets.diff())

    def to(self, device: torch.device) -> Bags:
        return Bags(self.ids.to(device), self.offsets.to(device))


@dataclass(frozen=True)
class Inputs:
    """What every network takes."""

    numbers: torch.Tensor
    text: torch.Tensor  # float16
    cpc: Bags
    assignees: Bags
    history: torch.Tensor  # float16; of no width for a model that does not look back
    day: np.ndarray | None = None  # on which that was taken; no network sees it

    @classmethod
    def from_arrow(
        cls,
        features: pa.RecordBatch | pa.Table,
        shape: InputShape,
        history: np.ndarray | None = None,
    ) -> Self:
        numbers = (
            combine_chunks(features["numbers"]).flatten().to_numpy().reshape(-1, shape.numbers)
        )
        return cls(
            torch.from_numpy(numbers),
            torch.from_numpy(unpack_vectors(features["text"], shape.text)),
            Bags.from_arrow(features["cpc_ids"]),
            Bags.from_arrow(features["assignee_ids"]),
            torch.zeros(len(numbers), 0) if history is None else torch.from_numpy(history),
        )

    def __len__(self) -> int:
        return len(self.numbers)

    def rows(self, start: int, stop: int) -> Inputs:
        bags = (self.cpc.rows(start, stop), self.assignees.rows(start, stop))
        return Inputs(
            self.numbers[start:stop], self.text[start:stop], *bags, self.history[start:stop]
        )

    def to(self, device: torch.device) -> Inputs:
        bags = (self.cpc.to(device), self.assignees.to(device))
        return Inputs(self.numbers.to(device), self.text.to(device), *bags, self.history.to(device))

"""Decoded batches that a solver passes over many times, in bounded memory."""

import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import torch

from training.licensing.data import Batch

MEMORY_BYTES = 64 << 20


class BatchCache:
    """Holds the first batches in memory, and the rest in files that go when the cache does."""

    def __init__(self, batches: Iterable[Batch]) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="patent-spark-batches-")
        self._batches: list[Batch | Path] = []
        size = 0
        for index, batch in enumerate(batches):
            size += batch.inputs.numbers.nbytes + batch.inputs.text.nbytes
            if size <= MEMORY_BYTES:
                self._batches.append(batch)
            else:
                self._batches.append(path := Path(self._folder.name, str(index)))
                torch.save(batch, path)

    def __iter__(self) -> Iterator[Batch]:
        for batch in self._batches:
            # Unpickling is safe here: this process wrote the file, in a private folder.
            yield (
                torch.load(batch, mmap=True, weights_only=False)
                if isinstance(batch, Path)
                else batch
            )

    def __del__(self) -> None:
        self._folder.cleanup()

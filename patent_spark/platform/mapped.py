"""Dataclasses of arrays, stored so that loading maps them into memory and reads nothing."""

from collections.abc import Iterable, Mapping
from contextlib import ExitStack, closing
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np


def save_batches(batches: Iterable[Mapping[str, np.ndarray]], folder: Path) -> None:
    """A file for each field, whose rows come a batch at a time."""
    folder.mkdir(parents=True, exist_ok=True)
    files: dict[str, _GrowingFile] = {}
    with ExitStack() as stack:
        for batch in batches:
            for name, values in batch.items():
                if name not in files:
                    files[name] = stack.enter_context(closing(_GrowingFile(folder / f"{name}.npy")))
                files[name].append(values)


def load_arrays[T](kind: type[T], folder: Path) -> T:
    """What `save_batches` stored. All processes of a machine share its memory."""
    names = (field.name for field in fields(kind))  # type: ignore[arg-type]
    arrays: list[Any] = [np.asarray(np.load(folder / f"{name}.npy", "r"))[()] for name in names]
    return kind(*arrays)


class _GrowingFile:
    """A `.npy` file that grows. NumPy pads the header so that its length can be rewritten."""

    def __init__(self, path: Path) -> None:
        self._file, self._length = path.open("wb"), 0

    def append(self, values: np.ndarray) -> None:
        self._length += len(values)
        shape = (self._length, *values.shape[1:])
        header = {"descr": values.dtype.str, "fortran_order": False, "shape": shape}
        self._file.seek(0)
        np.lib.format.write_array_header_1_0(self._file, header)
        self._file.seek(0, 2)
        self._file.write(values.tobytes())  # `tofile` would not say that the disk is full

    def close(self) -> None:
        self._file.close()

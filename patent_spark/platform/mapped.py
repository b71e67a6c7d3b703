"""Dataclasses of arrays, stored so that loading maps them into memory and reads nothing."""

import tempfile
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, closing
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

T = TypeVar("T")


def save_arrays(arrays: Any, folder: Path) -> None:
    """Each field is a NumPy array, a number or an Arrow array, and becomes a file."""
    folder.mkdir(parents=True, exist_ok=True)
    for field in fields(arrays):
        values = getattr(arrays, field.name)
        if isinstance(values, pa.Array):
            _save_arrow(values, folder, field.name)
        else:
            np.save(folder / f"{field.name}.npy", values)


def save_batches(batches: Iterable[Mapping[str, np.ndarray | pa.Array]], folder: Path) -> None:
    """As `save_arrays`, for fields that come a part at a time. An Arrow field must be of texts."""
    files: dict[str, _NumberFile | _TextFile] = {}
    with ExitStack() as stack:
        for batch in batches:
            for name, values in batch.items():
                if name not in files:
                    path = folder / name
                    path.parent.mkdir(parents=True, exist_ok=True)
                    kind = _TextFile if isinstance(values, pa.Array) else _NumberFile
                    files[name] = stack.enter_context(closing(kind(path.parent, path.name)))
                files[name].append(values)


def load_arrays(kind: type[T], folder: Path) -> T:
    """What `save_arrays` stored. All processes of a machine share its memory."""

    def load(name: str) -> Any:
        if (path := folder / f"{name}.arrow").exists():
            return pa.ipc.open_file(pa.memory_map(str(path))).get_batch(0)[name]
        return np.asarray(np.load(folder / f"{name}.npy", "r"))[()]

    return kind(*(load(field.name) for field in fields(kind)))  # type: ignore[arg-type]


def _save_arrow(values: pa.Array, folder: Path, name: str) -> None:
    batch = pa.record_batch({name: values})
    with pa.ipc.new_file(folder / f"{name}.arrow", batch.schema) as file:
        file.write(batch)


class _NumberFile:
    """A `.npy` file that grows. NumPy pads the header so that its length can be rewritten."""

    def __init__(self, folder: Path, name: str) -> None:
        self._file, self._length = (folder / f"{name}.npy").open("wb"), 0

    def append(self, values: np.ndarray) -> None:
        self._length += len(values)
        shape = (self._length, *values.shape[1:])
        header = {"descr": values.dtype.str, "fortran_order": False, "shape": shape}
        self._file.seek(0)
        np.lib.format.write_array_header_1_0(self._file, header)
        self._file.seek(0, 2)
        values.tofile(self._file)

    def close(self) -> None:
        self._file.close()


class _TextFile:
    """Only one whole array can be mapped, so the characters wait on disk until all have come."""

    def __init__(self, folder: Path, name: str) -> None:
        self._folder, self._name = folder, name
        self._characters = tempfile.NamedTemporaryFile(dir=folder)  # noqa: SIM115
        self._lengths = [pa.array([], pa.int32())]

    def append(self, texts: pa.Array) -> None:
        self._lengths.append(pc.binary_length(texts))
        in_one_list = pa.ListArray.from_arrays([0, len(texts)], texts.fill_null(""))
        self._characters.write(pc.binary_join(in_one_list, "")[0].as_buffer())

    def close(self) -> None:
        with self._characters as characters:
            characters.write(b"\0")  # an empty file cannot be mapped
            characters.flush()
            lengths = pa.concat_arrays(self._lengths)
            offsets = np.concatenate([[0], np.cumsum(lengths.fill_null(0).to_numpy())])
            kind = pa.large_string()
            if offsets[-1] < 2**31:
                kind, offsets = pa.string(), offsets.astype(np.int32)
            data = pa.memory_map(characters.name).read_buffer()
            buffers = [lengths.buffers()[0], pa.py_buffer(offsets), data]
            _save_arrow(
                pa.Array.from_buffers(kind, len(lengths), buffers), self._folder, self._name
            )

"""Dataclasses of arrays, stored so that loading maps them into memory and reads nothing."""

from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

T = TypeVar("T")


def save_arrays(arrays: Any, folder: Path) -> None:
    """Each field is a NumPy array, a number or an Arrow array, and becomes a file."""
    folder.mkdir(parents=True, exist_ok=True)
    for field in fields(arrays):
        values = getattr(arrays, field.name)
        if isinstance(values, pa.Array):
            batch = pa.record_batch({field.name: values})
            with pa.ipc.new_file(folder / f"{field.name}.arrow", batch.schema) as file:
                file.write(batch)
        else:
            np.save(folder / f"{field.name}.npy", values)


def load_arrays(kind: type[T], folder: Path) -> T:
    """What `save_arrays` stored. All processes of a machine share its memory."""

    def load(name: str) -> Any:
        if (path := folder / f"{name}.arrow").exists():
            return pa.ipc.open_file(pa.memory_map(str(path))).get_batch(0)[name]
        return np.asarray(np.load(folder / f"{name}.npy", "r"))[()]

    return kind(*(load(field.name) for field in fields(kind)))  # type: ignore[arg-type]

"""What every text encoder offers, and how one is stored."""

import importlib
import json
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from patent_spark.platform.arrays import combine_chunks, pack_vectors
from patent_spark.platform.files import check_format, write_json

FORMAT_VERSION = 1


class Encoder(Protocol):
    """The class `Encoder` of a module of this package."""

    def encode(self, texts: pa.Array) -> np.ndarray:
        """A (texts, width) array. No text is null or blank."""


def describe_encoder(folder: Path, module: str, width: int, **options: Any) -> None:
    """Record which module reads the encoder in `folder`, and with which options."""
    description = {"format_version": FORMAT_VERSION, "module": module, "width": width}
    write_json(folder / "encoder.json", description | {"options": options})


def encoder_description(folder: Path) -> dict[str, Any]:
    """What `describe_encoder` recorded."""
    description: dict[str, Any] = json.loads((folder / "encoder.json").read_text())
    check_format(description, FORMAT_VERSION, folder)
    return description


def load_encoder(folder: Path) -> Encoder:
    """The encoder stored in `folder`."""
    description = encoder_description(folder)
    module = importlib.import_module(f"patent_spark.text.{description['module']}")
    encoder: Encoder = module.Encoder(folder, **description["options"])
    return encoder


def embed(encoder: Encoder, texts: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Packed vectors, null where the text is missing or blank."""
    stripped = pc.utf8_trim_whitespace(combine_chunks(texts).cast(pa.string()))
    present = pc.not_equal(stripped, "").fill_null(False).to_numpy(zero_copy_only=False)
    if not present.any():
        return pa.nulls(len(stripped), pa.binary())
    packed = pack_vectors(encoder.encode(stripped.filter(present)))
    return packed.take(pa.array(np.cumsum(present) - 1, mask=~present))

"""The one function from patents to model inputs, for Spark and the registered model alike."""

import json
import re
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa

from patent_spark.platform.arrays import (
    combine_chunks,
    list_items,
    look_up,
    pack_vectors,
    unpack_vectors,
)
from patent_spark.platform.files import check_format, fingerprint, write_json
from patent_spark.platform.workspace import Workspace
from patent_spark.records.parties import party_keys

FORMAT_VERSION = 2  # 1 knew an assignee by its letters and digits, and not by its party's key
COUNTS = ("claim_count", "citation_count")
INPUT_COLUMNS = {
    "numbers": "array<float>",
    "text": "binary",
    "cpc_ids": "array<int>",
    "assignee_ids": "array<int>",
}
OTHER_ASSIGNEE = 0  # stands for every owner with too few training patents to have its own id


def cpc_class(code: str) -> str:
    """`G06` for `G06F 16/30`."""
    return code.strip()[:3].upper()


@dataclass(frozen=True)
class InputShape:
    """The sizes that a network is built for."""

    numbers: int
    text: int
    cpc_classes: int
    assignees: int


@dataclass(frozen=True)
class Scaler:
    """(value - offset) / scale for each column. A missing value becomes the training mean."""

    mean: list[float]
    offset: list[float]
    scale: list[float]

    def apply(self, values: np.ndarray) -> np.ndarray:
        mean, offset, scale = self._arrays
        return (np.where(np.isfinite(values), values, mean) - offset) / scale

    @cached_property
    def typical(self) -> np.ndarray:
        """The training mean, scaled."""
        return self.apply(self._arrays[0])

    @cached_property
    def _arrays(self) -> np.ndarray:
        return np.array([self.mean, self.offset, self.scale], np.float32)


@dataclass(frozen=True)
class Featuriser:
    """State fitted on the training patents. A group that was dropped has an empty state."""

    log_counts: bool
    counts: Scaler
    text: Scaler
    cpc_classes: list[str]
    assignees: list[int | str] | None  # parties' keys, the most frequent first; ids start at 1
    encoder: str | None  # the name of the text encoder's folder

    def transform(self, patents: pa.RecordBatch | pa.Table) -> dict[str, pa.Array]:
        """`INPUT_COLUMNS` from the counts, `cpc`, `assignees` and the packed `embedding`."""
        numbers = self.counts.apply(count_values(patents, self.log_counts))
        offsets = np.arange(len(patents) + 1, dtype=np.int32) * len(COUNTS)
        return {
            "numbers": pa.ListArray.from_arrays(offsets, numbers.ravel()),
            "text": pack_vectors(self._text_values(patents)),
            "cpc_ids": _id_lists(patents["cpc"], partial(look_up, index_of=self._cpc_id)),
            "assignee_ids": _id_lists(patents["assignees"], self._assignee_ids),
        }

    @property
    def shape(self) -> InputShape:
        assignees = 0 if self.assignees is None else len(self.assignees) + 1
        return InputShape(len(COUNTS), len(self.text.mean), len(self.cpc_classes), assignees)

    @cached_property
    def identity(self) -> str:
        """Equal for two featurisers that give the same inputs."""
        return fingerprint(asdict(self))

    def save(self, path: Path) -> None:
        write_json(path, {"format_version": FORMAT_VERSION, "state": asdict(self)})

    @classmethod
    def load(cls, path: Path) -> Self:
        stored = json.loads(path.read_text())
        check_format(stored, FORMAT_VERSION, path)
        state = stored["state"]
        return cls(**state | {name: Scaler(**state[name]) for name in ("counts", "text")})

    def _text_values(self, patents: pa.RecordBatch | pa.Table) -> np.ndarray:
        width = len(self.text.mean)
        if not width:
            return np.zeros((len(patents), 0))
        missing = np.full(width, np.nan, np.float16).tobytes()
        vectors = unpack_vectors(combine_chunks(patents["embedding"]).fill_null(missing), width)
        return self.text.apply(vectors.astype(np.float32))

    def _cpc_id(self, code: str) -> int:
        return self._cpc_index.get(cpc_class(code), -1)

    def _assignee_ids(self, names: pa.Array) -> np.ndarray:
        """-1 for a blank name, or if assignees were dropped."""
        if self.assignees is None:
            return np.full(len(names), -1)
        encoded = names.dictionary_encode()
        if self.assignees and isinstance(self.assignees[0], str):  # format 1
            keys = [re.sub(r"[\W_]+", "", n.casefold()) for n in encoded.dictionary.to_pylist()]
        else:
            keys = party_keys(encoded.dictionary).tolist()
        ids = [self._assignee_index.get(key, OTHER_ASSIGNEE) if key else -1 for key in keys]
        return np.array(ids, int)[encoded.indices.to_numpy()]

    @cached_property
    def _cpc_index(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.cpc_classes)}

    @cached_property
    def _assignee_index(self) -> dict[int | str, int]:
        return {key: index for index, key in enumerate(self.assignees or (), start=1)}


def featuriser_file(workspace: Workspace, identity: str) -> Path:
    """Where the featuriser that a `features` version names is kept."""
    return workspace.root / "featurisers" / f"{identity}.json"


def count_values(patents: pa.RecordBatch | pa.Table, log_counts: bool) -> np.ndarray:
    """A (patents, 2) array of the counts before scaling, NaN where one is missing."""
    counts = np.column_stack([np.asarray(patents[name], np.float32) for name in COUNTS])
    return np.log1p(np.maximum(counts, 0)) if log_counts else counts


def _id_lists(
    column: pa.Array | pa.ChunkedArray, ids_of: Callable[[pa.Array], np.ndarray]
) -> pa.Array:
    """Each row's distinct ids in ascending order, leaving out -1."""
    rows, names = list_items(column)
    ids = ids_of(names)
    pairs = np.unique((rows << 32 | ids)[ids >= 0])
    offsets = np.searchsorted(pairs >> 32, np.arange(len(column) + 1)).astype(np.int32)
    return pa.ListArray.from_arrays(offsets, pairs.astype(np.int32))

"""The nearest of some patents to a text vector, by cosine, in a Faiss inverted file."""

from pathlib import Path
from typing import Any, Self

import faiss
import numpy as np
import pyarrow as pa

from patent_spark.licensing.features.featuriser import Featuriser
from patent_spark.platform.arrays import unit_length, unpack_vectors

THREADS = faiss.omp_get_max_threads()
MIN_CELL_PATENTS, TRAINING_PATENTS_A_CELL = 200, 64
VECTORS_AT_ONCE = 50_000
# How well texts cluster depends on the data and the encoder, so each index is tried on them.
WANTED_RECALL, TRIED_NEIGHBOURS = 0.98, 10


def unit_vectors(packed: pa.Array | pa.ChunkedArray, featuriser: Featuriser) -> np.ndarray:
    """Featurised texts, from the mean text and of length 1; zeros where there was no abstract."""
    mean = featuriser.text.typical.astype(np.float16)
    return unit_length(unpack_vectors(packed, len(mean)).astype(np.float32) - mean)


class Neighbours:
    """Vectors are kept in half precision."""

    def __init__(self, index: faiss.Index) -> None:
        self._index = index

    @classmethod
    def build(cls, patents: np.ndarray, vectors: np.ndarray, trials: np.ndarray) -> Self:
        """A search visits as few cells as find the true neighbours of the `trials`."""
        faiss.omp_set_num_threads(THREADS)
        rows = np.flatnonzero(vectors.any(axis=1))
        rows = rows[np.argsort(patents[rows])]
        cells = max(1, min(int(len(rows) ** 0.5), len(rows) // MIN_CELL_PATENTS))
        layout = f"IVF{cells},SQfp16"
        index: Any = faiss.index_factory(
            max(vectors.shape[1], 1), layout, faiss.METRIC_INNER_PRODUCT
        )
        if not len(rows):
            return cls(index)
        index.cp.min_points_per_centroid = 1
        index.train(vectors[rows[:: max(1, len(rows) // (cells * TRAINING_PATENTS_A_CELL))]])
        for some in np.array_split(rows, len(rows) // VECTORS_AT_ONCE + 1):
            index.add_with_ids(vectors[some], patents[some].astype(np.int64))

        def found(visited: int) -> set[tuple[int, int]]:
            index.nprobe = visited
            query, patent, _ = cls(index).nearest(
                trials, np.full(len(trials), -1), TRIED_NEIGHBOURS
            )
            return set(zip(query, patent, strict=True))

        exact, visited = found(cells), 4
        while len(found(visited) & exact) < WANTED_RECALL * len(exact) and visited < cells:
            visited *= 2
        return cls(index)

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(faiss.read_index(str(path), faiss.IO_FLAG_MMAP | faiss.IO_FLAG_READ_ONLY))

    def save(self, path: Path) -> None:
        path.write_bytes(faiss.serialize_index(self._index).tobytes())

    def nearest(
        self, vectors: np.ndarray, own: np.ndarray, count: int
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Query, key and cosine of up to `count` patents each, nearest first, never its `own`."""
        if not (self._index.ntotal and len(vectors)):
            return np.zeros(0, int), np.zeros(0, int), np.zeros(0)
        faiss.omp_set_num_threads(min(THREADS, len(vectors)))
        cosines, patents = self._index.search(vectors, count + 1)
        similar = (patents >= 0) & (patents != own[:, None]) & (cosines > 0)
        kept = similar & (np.cumsum(similar, axis=1) <= count)
        return np.nonzero(kept)[0], patents[kept], np.minimum(cosines[kept], 1).astype(float)

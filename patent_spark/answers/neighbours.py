"""The nearest of some patents to a text vector, by cosine, in a Faiss HNSW graph."""

from pathlib import Path
from typing import Self

import faiss
import numpy as np
import pyarrow as pa

from patent_spark.licensing.features.featuriser import Featuriser
from patent_spark.platform.arrays import unpack_vectors

THREADS = faiss.omp_get_max_threads()
LINKS = 16
BUILD_EFFORT, SEARCH_EFFORT = 64, 64  # the candidates kept at each step


def unit_vectors(packed: pa.Array | pa.ChunkedArray, featuriser: Featuriser) -> np.ndarray:
    """Featurised texts, from the mean text and of length 1; zeros where there was no abstract."""
    scaler = featuriser.text
    mean = scaler.apply(np.array(scaler.mean, np.float32)).astype(np.float16)
    vectors = unpack_vectors(packed, len(mean)).astype(np.float32) - mean
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9))


class Neighbours:
    """Vectors are kept in half precision."""

    def __init__(self, index: faiss.Index) -> None:
        self._index = index

    @classmethod
    def empty(cls, width: int) -> Self:
        halves = faiss.ScalarQuantizer.QT_fp16
        graph = faiss.IndexHNSWSQ(max(width, 1), halves, LINKS, faiss.METRIC_INNER_PRODUCT)
        graph.hnsw.efConstruction, graph.hnsw.efSearch = BUILD_EFFORT, SEARCH_EFFORT
        return cls(faiss.IndexIDMap(graph))

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(faiss.read_index(str(path)))

    def save(self, path: Path) -> None:
        faiss.write_index(self._index, str(path))

    def add(self, patents: np.ndarray, vectors: np.ndarray) -> None:
        if (has_text := vectors.any(axis=1)).any():
            faiss.omp_set_num_threads(THREADS)
            self._index.train(vectors[has_text])
            self._index.add_with_ids(vectors[has_text], patents[has_text].astype(np.int64))

    def nearest(
        self, vectors: np.ndarray, own: np.ndarray, count: int
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Query, patent and cosine of up to `count` for each, nearest first, never its `own`."""
        if not (self._index.ntotal and len(vectors)):
            return np.zeros(0, int), np.zeros(0, int), np.zeros(0)
        faiss.omp_set_num_threads(min(THREADS, len(vectors)))
        cosines, patents = self._index.search(vectors, count + 1)
        similar = (patents >= 0) & (patents != own[:, None]) & (cosines > 0)
        kept = similar & (np.cumsum(similar, axis=1) <= count)
        return np.nonzero(kept)[0], patents[kept], np.minimum(cosines[kept], 1).astype(float)

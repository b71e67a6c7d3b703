"""Turns a sample into a model's columns, by vocabularies and scales fitted on training rows.

Whatever a row lacks is given the training mean, and no column says that it was lacking. So a
missing feature contributes nothing, and a model cannot learn from which fields are filled.
"""

from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np
from scipy import sparse

from patent_spark.patentability.catalogue import FEATURES
from patent_spark.patentability.sample import Sample
from patent_spark.text.words import Bag

MAX_DEVIATIONS = 5.0  # a megabyte of description counts as very long, and no more
EMBEDDING = ("embedding", "What the text is about (embedding)")


@dataclass(frozen=True)
class Columns:
    """`values`, less `centre` in each row that has any. To subtract it would fill the matrix."""

    values: Any
    centre: np.ndarray | None = None

    @property
    def width(self) -> int:
        return int(self.values.shape[1])

    def times(self, weights: np.ndarray) -> np.ndarray:
        """Each row's weighted sum."""
        return self.values @ weights.astype(np.float32) + self.offsets(weights)

    def offsets(self, weights: np.ndarray) -> np.ndarray:
        """What the centre adds to each row's weighted sum."""
        if self.centre is None:
            return np.zeros(self.values.shape[0])
        return _filled(self.values) * -(self.centre @ weights)

    def transposed_times(self, errors: np.ndarray) -> np.ndarray:
        """Each column's sum, with the rows weighted by `errors`."""
        sums = self.values.T @ errors.astype(np.float32)
        return sums if self.centre is None else sums - self.centre * (errors @ _filled(self.values))

    def sums_of_squares(self) -> np.ndarray:
        """Of each column, before centring."""
        return np.asarray((self.values * self.values).sum(axis=0))


class Input(Protocol):
    """A dataclass of arrays, so that it can be stored without pickling."""

    def columns(self, sample: Sample) -> Columns: ...

    def features(self) -> list[tuple[str, str]]:
        """The name and the label of each column. Columns of one name are one feature."""


@dataclass(frozen=True)
class Numbers:
    """Some of `FEATURES`, standardised after taking log(1 + x)."""

    names: np.ndarray
    mean: np.ndarray
    scale: np.ndarray

    @classmethod
    def fit(cls, sample: Sample, *names: str) -> Self:
        return cls(np.array(names), *moments(_logarithms(sample, names)))

    def columns(self, sample: Sample) -> Columns:
        return Columns(standardised(_logarithms(sample, self.names), self.mean, self.scale))

    def features(self) -> list[tuple[str, str]]:
        return [(name, FEATURES[name]) for name in self.names.tolist()]


@dataclass(frozen=True)
class TfIdf:
    """tf x log(rows / document frequency), each row scaled to length 1."""

    words: np.ndarray
    idf: np.ndarray
    damped: np.ndarray  # whether tf is 1 + log(count)
    centre: np.ndarray

    @classmethod
    def fit(cls, sample: Sample, most: int, damped: bool) -> tuple[Self, Columns]:
        """With the sample's columns, which are too slow to compute twice."""
        words, documents = sample.words.commonest(most, 2 if damped else 1)
        idf = np.log(_filled(sample.words.counts).sum() / documents).astype(np.float32)
        values = _weighted(sample.words, words, idf, damped)
        centre = _centre(values)
        return cls(words, idf, np.array(damped), centre), Columns(values, centre)

    def columns(self, sample: Sample) -> Columns:
        return Columns(_weighted(sample.words, self.words, self.idf, self.damped), self.centre)

    def features(self) -> list[tuple[str, str]]:
        return [(f"word:{word}", f"The word “{word}”") for word in self.words.tolist()]


@dataclass(frozen=True)
class Topics:
    """Embeddings by latent semantic analysis: TF-IDF projected on its leading singular vectors."""

    words: np.ndarray
    idf: np.ndarray
    directions: np.ndarray  # (words, width)
    mean: np.ndarray

    @classmethod
    def fit(cls, tfidf: TfIdf, of_sample: Columns, width: int, rows: int) -> tuple[Self, Columns]:
        """The directions come from at most about `rows` of the sample."""
        from sklearn.utils.extmath import randomized_svd

        some = of_sample.values[:: of_sample.values.shape[0] // rows + 1]
        directions = np.zeros((of_sample.width, 0), np.float32)
        if width := min(width, *some.shape):
            directions = randomized_svd(some, width, n_iter=3, random_state=0)[2].T.copy()
        vectors = _unit_vectors(of_sample.values @ directions)
        mean = moments(vectors)[0]
        return cls(tfidf.words, tfidf.idf, directions, mean), Columns(np.nan_to_num(vectors - mean))

    def columns(self, sample: Sample) -> Columns:
        vectors = _weighted(sample.words, self.words, self.idf, True) @ self.directions
        return Columns(np.nan_to_num(_unit_vectors(vectors) - self.mean))

    def features(self) -> list[tuple[str, str]]:
        return [EMBEDDING] * len(self.mean)


@dataclass(frozen=True)
class Pretrained:
    """Embeddings by `patentability.encoder`, scaled to length 1."""

    mean: np.ndarray

    @classmethod
    def fit(cls, sample: Sample) -> Self:
        return cls(moments(_unit_vectors(sample.embedding))[0])

    def columns(self, sample: Sample) -> Columns:
        return Columns(np.nan_to_num(_unit_vectors(sample.embedding) - self.mean))

    def features(self) -> list[tuple[str, str]]:
        return [EMBEDDING] * len(self.mean)


@dataclass(frozen=True)
class Identities:
    """A column for each applicant, firm or class of the training rows."""

    bag: np.ndarray  # the name of a field of `Sample`
    names: np.ndarray
    centre: np.ndarray

    @classmethod
    def fit(cls, sample: Sample, bag: str, most: int) -> Self:
        names, _ = getattr(sample, bag).commonest(most)
        return cls(np.array(bag), names, _centre(_unit_rows(getattr(sample, bag).columns(names))))

    def columns(self, sample: Sample) -> Columns:
        return Columns(_unit_rows(getattr(sample, str(self.bag)).columns(self.names)), self.centre)

    def features(self) -> list[tuple[str, str]]:
        parties = {"applicants": ("applicant", "The applicant"), "firms": ("firm", "The law firm")}
        return [parties.get(str(self.bag), ("ipc", "The IPC codes"))] * len(self.names)


def moments(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean and deviation without its NaNs. A constant one gets an infinite scale."""
    counts = np.maximum(np.isfinite(values).sum(axis=0), 1)
    mean = np.nansum(values, axis=0, dtype=np.float64) / counts
    scale = np.sqrt(np.nansum((values - mean) ** 2, axis=0) / counts)
    return mean.astype(np.float32), np.where(scale > 1e-7, scale, np.inf).astype(np.float32)


def standardised(values: np.ndarray, mean: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """In deviations from the mean, and 0 for NaN."""
    return np.nan_to_num((values - mean) / scale).clip(-MAX_DEVIATIONS, MAX_DEVIATIONS)


def _logarithms(sample: Sample, names: Any) -> np.ndarray:
    return np.log1p(sample.numbers[:, [list(FEATURES).index(name) for name in names]])


def _weighted(bag: Bag, words: np.ndarray, idf: np.ndarray, damped: Any) -> sparse.csr_array:
    values = bag.columns(words)
    if damped:
        np.log(values.data, out=values.data)
        values.data += 1
    values.data *= idf[values.indices]
    return _unit_rows(values)


def _unit_rows(values: sparse.csr_array) -> sparse.csr_array:
    sizes = np.diff(values.indptr)
    if values.nnz:
        lengths = np.sqrt(np.add.reduceat(values.data**2, values.indptr[:-1][sizes > 0]))
        values.data /= np.repeat(np.maximum(lengths, 1e-12), sizes[sizes > 0])
    return values


def _unit_vectors(vectors: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(vectors.astype(np.float32), axis=1, keepdims=True)
    return vectors / np.where(lengths > 0, lengths, np.float32(np.nan))


def _filled(values: sparse.csr_array) -> np.ndarray:
    return np.diff(values.indptr) > 0


def _centre(values: sparse.csr_array) -> np.ndarray:
    return values.T @ np.ones(values.shape[0], np.float32) / max(_filled(values).sum(), 1)

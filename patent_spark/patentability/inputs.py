"""Turns a sample into a model's columns, by vocabularies and scales fitted on training rows.

Whatever a row lacks is given the training mean, and no column says that it was lacking. So a
missing feature contributes nothing, and a model cannot learn from which fields are filled.
"""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from scipy import sparse

from patent_spark.patentability.names import FEATURES
from patent_spark.patentability.sample import Sample
from patent_spark.platform.arrays import unit_length
from patent_spark.text import lsa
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
        return filled_rows(self.values) * -(self.centre @ weights)

    def transposed_times(self, errors: np.ndarray) -> np.ndarray:
        """Each column's sum, with the rows weighted by `errors`."""
        sums = self.values.T @ errors.astype(np.float32)
        return (
            sums
            if self.centre is None
            else sums - self.centre * (errors @ filled_rows(self.values))
        )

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

    def columns(self, sample: Sample) -> Columns:
        return Columns(standardised(logarithms(sample, self.names), self.mean, self.scale))

    def features(self) -> list[tuple[str, str]]:
        return [(name, FEATURES[name]) for name in self.names.tolist()]


@dataclass(frozen=True)
class TfIdf:
    """tf x log(rows / document frequency), each row scaled to length 1."""

    words: np.ndarray
    idf: np.ndarray
    damped: np.ndarray  # whether tf is 1 + log(count)
    centre: np.ndarray

    def columns(self, sample: Sample) -> Columns:
        return Columns(weighted_words(sample.words, self.words, self.idf, self.damped), self.centre)

    def features(self) -> list[tuple[str, str]]:
        return [(f"word:{word}", f"The word “{word}”") for word in self.words.tolist()]


@dataclass(frozen=True)
class Topics:
    """Embeddings by `text.lsa`, of the words that a fold's own training rows have."""

    words: np.ndarray
    idf: np.ndarray
    directions: np.ndarray  # (words, width)
    mean: np.ndarray

    def columns(self, sample: Sample) -> Columns:
        return self.of_tfidf(weighted_words(sample.words, self.words, self.idf, True))

    def of_tfidf(self, tfidf: sparse.csr_array) -> Columns:
        return _centred(lsa.project(tfidf, self.directions), self.mean)

    def features(self) -> list[tuple[str, str]]:
        return [EMBEDDING] * len(self.mean)


@dataclass(frozen=True)
class Pretrained:
    """Embeddings by `patentability.encoder`, scaled to length 1."""

    mean: np.ndarray

    def columns(self, sample: Sample) -> Columns:
        return _centred(unit_length(np.nan_to_num(sample.embedding)), self.mean)

    def features(self) -> list[tuple[str, str]]:
        return [EMBEDDING] * len(self.mean)


@dataclass(frozen=True)
class Identities:
    """A column for each applicant, firm or class of the training rows."""

    bag: np.ndarray  # the name of a field of `Sample`
    names: np.ndarray
    centre: np.ndarray

    def columns(self, sample: Sample) -> Columns:
        return Columns(unit_rows(getattr(sample, str(self.bag)).columns(self.names)), self.centre)

    def features(self) -> list[tuple[str, str]]:
        parties = {"applicants": ("applicant", "The applicant"), "firms": ("firm", "The law firm")}
        return [parties.get(str(self.bag), ("ipc", "The IPC codes"))] * len(self.names)


def standardised(values: np.ndarray, mean: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """In deviations from the mean, and 0 for NaN."""
    return np.nan_to_num((values - mean) / scale).clip(-MAX_DEVIATIONS, MAX_DEVIATIONS)


def logarithms(sample: Sample, names: Any) -> np.ndarray:
    return np.log1p(sample.numbers[:, [list(FEATURES).index(name) for name in names]])


def weighted_words(bag: Bag, words: np.ndarray, idf: np.ndarray, damped: Any) -> sparse.csr_array:
    values = bag.columns(words)
    if damped:
        np.log(values.data, out=values.data)
        values.data += 1
    values.data *= idf[values.indices]
    return unit_rows(values)


def unit_rows(values: sparse.csr_array) -> sparse.csr_array:
    sizes = np.diff(values.indptr)
    if values.nnz:
        lengths = np.sqrt(np.add.reduceat(values.data**2, values.indptr[:-1][sizes > 0]))
        values.data /= np.repeat(np.maximum(lengths, 1e-12), sizes[sizes > 0])
    return values


def _centred(vectors: np.ndarray, mean: np.ndarray) -> Columns:
    """A row of zeros, which had no text, stays so."""
    return Columns(np.where(vectors.any(axis=1, keepdims=True), vectors - mean, np.float32(0)))


def filled_rows(values: sparse.csr_array) -> np.ndarray:
    return np.diff(values.indptr) > 0

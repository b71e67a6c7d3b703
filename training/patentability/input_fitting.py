"""Fits the vocabularies, scales and track records of a model's inputs, on its training rows."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from patent_spark.patentability.grant_rates import DAYS, GrantRate
from patent_spark.patentability.inputs import (
    Columns,
    Identities,
    Numbers,
    Pretrained,
    TfIdf,
    Topics,
    filled_rows,
    logarithms,
    unit_rows,
    weighted_words,
)
from patent_spark.patentability.sample import Sample
from patent_spark.platform.arrays import unit_length
from patent_spark.text import lsa


def fit_numbers(sample: Sample, *names: str) -> Numbers:
    return Numbers(np.array(names), *_moments(logarithms(sample, names)))


def fit_tfidf(sample: Sample, most: int, damped: bool) -> tuple[TfIdf, Columns]:
    """With the sample's columns, which are too slow to compute twice."""
    words, documents = sample.words.commonest(most, 2 if damped else 1)
    idf = np.log(filled_rows(sample.words.counts).sum() / documents).astype(np.float32)
    values = weighted_words(sample.words, words, idf, damped)
    centre = _centre(values)
    return TfIdf(words, idf, np.array(damped), centre), Columns(values, centre)


def fit_topics(tfidf: TfIdf, of_sample: Columns, width: int, rows: int) -> tuple[Topics, Columns]:
    """The directions come from at most about `rows` of the sample."""
    some = of_sample.values[:: of_sample.values.shape[0] // rows + 1]
    directions = lsa.leading_directions(some, width, iterations=3)
    mean = _mean_vector(lsa.project(of_sample.values, directions))
    topics = Topics(tfidf.words, tfidf.idf, directions, mean)
    return topics, topics.of_tfidf(of_sample.values)


def fit_pretrained(sample: Sample) -> Pretrained:
    return Pretrained(_mean_vector(unit_length(np.nan_to_num(sample.embedding))))


def fit_identities(sample: Sample, bag: str, most: int) -> Identities:
    names, _ = getattr(sample, bag).commonest(most)
    return Identities(np.array(bag), names, _centre(unit_rows(getattr(sample, bag).columns(names))))


def fit_grant_rate(
    sample: Sample, bag: str, granted: np.ndarray, known_on: np.ndarray
) -> GrantRate:
    """`known_on` is the day on which each outcome became known, or NaN."""
    names, _ = getattr(sample, bag).commonest(len(sample))
    rows, places = getattr(sample, bag).columns(names).tocoo().coords
    # Everyone means all who have such a name, or having one at all would count as a record.
    named = np.unique(rows)
    rows, places = np.r_[rows, named], np.r_[places, np.full(len(named), -1)]
    dated = np.isfinite(known_on[rows])
    decisions = places[dated] * DAYS + known_on[rows][dated].astype(np.int64)
    order = np.argsort(decisions, kind="stable")
    grants = np.r_[0, granted[rows][dated][order].cumsum()]
    unscaled = GrantRate(np.array(bag), names, decisions[order], grants, np.ones(1))
    # With one outcome only, the lifts are mere smoothing, which scaling would blow up.
    informative = len(set(granted[named].tolist())) > 1
    return replace(unscaled, scale=_moments(informative * unscaled.lifts(sample))[1])


def _moments(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean and deviation without its NaNs. A constant one gets an infinite scale."""
    counts = np.maximum(np.isfinite(values).sum(axis=0), 1)
    mean = np.nansum(values, axis=0, dtype=np.float64) / counts
    scale = np.sqrt(np.nansum((values - mean) ** 2, axis=0) / counts)
    return mean.astype(np.float32), np.where(scale > 1e-7, scale, np.inf).astype(np.float32)


def _mean_vector(vectors: np.ndarray) -> np.ndarray:
    """Of the rows that had a text."""
    return _moments(vectors[vectors.any(axis=1)])[0]


def _centre(values: sparse.csr_array) -> np.ndarray:
    return values.T @ np.ones(values.shape[0], np.float32) / max(filled_rows(values).sum(), 1)

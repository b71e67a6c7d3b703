"""The five models of Hido et al., "Modeling Patent Quality" (doi:10.2197/ipsjjip.20.1)."""

import numpy as np

from patent_spark.patentability.inputs import Columns, Input, TfIdf
from patent_spark.patentability.models import ByClass, Linear, Model
from patent_spark.patentability.names import (
    M01,
    M05,
    STRUCTURAL,
    STRUCTURAL_ONLY,
    SYNTACTIC,
    WORD_AGE,
)
from patent_spark.patentability.sample import Sample
from patent_spark.settings.patentability import PatentabilitySettings
from training.patentability.input_fitting import fit_numbers, fit_tfidf
from training.patentability.logistic import fit_logistic

MIN_CLASS_OUTCOMES = 10  # of each kind, for a subclass to get a model of its own


def fit_paper_models(
    sample: Sample, granted: np.ndarray, settings: PatentabilitySettings
) -> dict[str, Model]:
    """Structural features alone, with each other set, and M05."""

    def fit(*names: str, words: tuple[TfIdf, Columns] | None = None) -> Linear:
        numbers = fit_numbers(sample, *STRUCTURAL, *names)
        pairs: list[tuple[Input, Columns]] = [
            (numbers, numbers.columns(sample)),
            *filter(None, [words]),
        ]
        blocks, penalties = [columns for _, columns in pairs], [settings.penalty] * len(pairs)
        intercept, weights = fit_logistic(blocks, granted, penalties)
        return Linear(intercept, [own for own, _ in pairs], weights)

    m01 = fit(*SYNTACTIC)
    return {
        STRUCTURAL_ONLY: fit(),
        "tfidf": fit(words=fit_tfidf(sample, settings.tfidf_words, damped=False)),
        M01: m01,
        "word_age": fit(*WORD_AGE),
        M05: _by_class(m01, sample, granted, settings.penalty),
    }


def _by_class(general: Linear, sample: Sample, granted: np.ndarray, penalty: float) -> ByClass:
    values = general.inputs[0].columns(sample).values
    names, _ = sample.subclasses.commonest(len(sample), 2 * MIN_CLASS_OUTCOMES)
    members = sample.subclasses.columns(names).tocsc()
    fitted = {}
    for name, rows in zip(names, np.split(members.indices, members.indptr[1:]), strict=False):
        if np.bincount(granted[rows], minlength=2).min() >= MIN_CLASS_OUTCOMES:
            intercept, (weights,) = fit_logistic([Columns(values[rows])], granted[rows], [penalty])
            fitted[name] = np.r_[intercept, weights]
    coefficients = np.array(list(fitted.values())).reshape(-1, 1 + values.shape[1])
    return ByClass(general, np.array(list(fitted), str), coefficients)

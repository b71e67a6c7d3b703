"""The model `best`: one calibrated regression on every set, embeddings and track records.

One model serves all classes, with a term for each, so its scores compare across them.
"""

import numpy as np
from scipy.optimize import brentq, minimize
from scipy.special import expit

from patent_spark.patentability.grant_rates import BAGS
from patent_spark.patentability.inputs import (
    Columns,
    Input,
)
from patent_spark.patentability.models import Linear
from patent_spark.patentability.names import SCOPE, STRUCTURAL, SYNTACTIC, WORD_AGE
from patent_spark.patentability.sample import Sample
from training.patentability.input_fitting import (
    fit_grant_rate,
    fit_identities,
    fit_numbers,
    fit_pretrained,
    fit_tfidf,
    fit_topics,
)
from training.patentability.logistic import Penalty, fit_logistic, log_loss

# A penalty is one over the variance expected of a weight, so the same ones suit any size of data.
NUMBERS, WORD_AGES, WORDS, EMBEDDING, RATES = 300.0, 2_000.0, 10.0, 50.0, 100.0
IDENTITIES = {"applicants": 1.0, "firms": 3.0, "subclasses": 50.0, "groups": 50.0}
EVIDENT_ERRORS = 4.0  # standard errors
MAX_NAMES = 20_000  # of words, and of each kind of identity
TOPICS, TOPIC_ROWS = 32, 10_000
CALIBRATION_SHARE = 0.2
SLOPE_PENALTY = 4.0  # draws the slope towards 1, where the latest rows are few
MIN_SLOPE = 0.1  # calibration never turns the order round


def fit_best(sample: Sample, granted: np.ndarray, known_on: np.ndarray) -> Linear:
    """`known_on` is the day on which each outcome became known."""
    inputs, blocks, penalties = zip(*_inputs(sample, granted, known_on), strict=True)
    # How far can its odds be trusted for later filings? Fit without the latest, and see.
    latest = np.zeros(len(sample), bool)
    by_date = np.argsort(np.nan_to_num(sample.days, nan=-np.inf), kind="stable")
    latest[by_date[round(len(sample) * (1 - CALIBRATION_SHARE)) :]] = True
    trial = fit_logistic(blocks, granted, penalties, rows=~latest)
    slope = _slope(_margins(blocks, trial[1])[latest], granted[latest])

    weights = [slope * own for own in fit_logistic(blocks, granted, penalties, start=trial)[1]]
    margins, share = _margins(blocks, weights), (granted.sum() + 0.5) / (len(granted) + 1)
    intercept = brentq(lambda shift: expit(margins + shift).mean() - share, -100, 100)
    return Linear(intercept, list(inputs), weights)


def _inputs(
    sample: Sample, granted: np.ndarray, known_on: np.ndarray
) -> list[tuple[Input, Columns, Penalty]]:
    numbers = fit_numbers(sample, *STRUCTURAL, *SYNTACTIC, *SCOPE)
    plain: list[tuple[Input, Penalty]] = [
        (numbers, _yielding(NUMBERS, numbers.columns(sample), granted)),
        (fit_numbers(sample, *WORD_AGE), WORD_AGES),
        *((fit_grant_rate(sample, bag, granted, known_on), RATES) for bag in BAGS),
        *((fit_identities(sample, bag, MAX_NAMES), own) for bag, own in IDENTITIES.items()),
    ]
    words = fit_tfidf(sample, MAX_NAMES, damped=True)
    texts: list[tuple[Input, Columns, Penalty]] = [(*words, WORDS)]
    if sample.embedding.shape[1]:
        plain.append((fit_pretrained(sample), EMBEDDING))
    else:
        texts.append((*fit_topics(*words, TOPICS, TOPIC_ROWS), EMBEDDING))
    return [(own, own.columns(sample), penalty) for own, penalty in plain] + texts


def _yielding(penalty: float, columns: Columns, granted: np.ndarray) -> np.ndarray:
    """A column whose effect is beyond doubt is expected to have a weight of that size."""
    information = np.maximum(columns.sums_of_squares() * granted.var(), 1e-9)
    effects = columns.transposed_times(granted - granted.mean()) / information
    evident = effects**2 * information > EVIDENT_ERRORS**2
    return 1 / np.maximum(evident * effects**2, 1 / penalty)


def _margins(blocks: tuple[Columns, ...], weights: list[np.ndarray]) -> np.ndarray:
    return np.sum([block.times(own) for block, own in zip(blocks, weights, strict=True)], axis=0)


def _slope(margins: np.ndarray, granted: np.ndarray) -> float:
    """Platt's scaling."""

    def loss(line: np.ndarray) -> float:
        return (
            log_loss(line[0] + line[1] * margins, granted) + SLOPE_PENALTY * (line[1] - 1) ** 2 / 2
        )

    return float(minimize(loss, [0, 1], bounds=[(-10, 10), (MIN_SLOPE, 10)]).x[1])

import numpy as np
import pytest
from hypothesis import given
from sksurv import metrics as oracle
from sksurv.nonparametric import kaplan_meier_estimator
from sksurv.util import Surv

from tests.support import survival_samples
from training.metrics import censored
from training.metrics.concordance import concordance_index


def test_c_index_of_a_right_order_is_one():
    assert concordance_index(np.array([True, True]), np.array([1, 2]), np.array([2.0, 1.0])) == 1


def test_c_index_is_unknown_without_a_comparable_pair():
    assert concordance_index(np.array([False, True]), np.array([1, 2]), np.zeros(2)) is None


@given(survival_samples())
def test_c_index(sample):
    assert concordance_index(*sample) == pytest.approx(
        oracle.concordance_index_censored(*sample)[0]
    )


@given(survival_samples())
def test_kaplan_meier(sample):
    event, duration, _ = sample
    days, expected = kaplan_meier_estimator(event, duration)
    ours = censored.kaplan_meier(event, duration, duration.max())
    assert ours[days.astype(int)] == pytest.approx(expected)


@given(survival_samples())
def test_auc_and_brier_score(sample):
    event, duration, risk = sample
    horizon, outcomes = int(np.median(duration)), Surv.from_arrays(event, duration)
    chance = 1 / (1 + np.exp(-risk))
    auc = oracle.cumulative_dynamic_auc(outcomes, outcomes, risk, [horizon])[0][0]
    brier = oracle.brier_score(outcomes, outcomes, 1 - chance, [horizon])[1][0]
    assert censored.dynamic_auc(event, duration, risk, horizon) == pytest.approx(auc)
    assert censored.brier_score(event, duration, chance, horizon) == pytest.approx(brier)


def test_calibration_of_true_probabilities_is_on_the_diagonal_despite_censoring():
    rng = np.random.default_rng(0)
    hazard = rng.uniform(1e-4, 1e-3, 100_000)
    waited, followed = rng.exponential(1 / hazard), rng.uniform(0, 2000, len(hazard))
    duration = np.minimum(waited, followed).astype(int)
    deciles = censored.calibration_by_decile(
        waited <= followed, duration, 1 - np.exp(-1000 * hazard), 1000
    )
    assert [d["observed"] for d in deciles] == pytest.approx(
        [d["predicted"] for d in deciles], abs=0.015
    )


def test_a_horizon_that_hardly_anyone_reached_is_not_observed():
    duration, event = np.arange(1000), np.zeros(1000, bool)
    assert censored.is_observed(event, duration, 900)
    assert not censored.is_observed(event, duration, 990)
    assert not censored.is_observed(event, duration, 1825)

from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import survival_samples
from training.metrics.bootstrap import bootstrap_recall, paired_p_value
from training.metrics.recall import Ranking, recall_at


def plain_recall(score, positive, percent):
    """Fill the budget one score at a time; a score that does not fit gets its share."""
    budget, found = len(score) * percent / 100, 0.0
    for level in np.unique(score)[::-1]:
        tied = score == level
        taken = min(budget, tied.sum())
        found, budget = found + positive[tied].mean() * taken, budget - taken
    return found / positive.sum() if positive.any() else np.nan


@pytest.mark.parametrize("percent", [1, 5, 10, 20, 30])
@pytest.mark.parametrize("first", [0, 40, 94])
def test_equal_scores_give_k_percent_in_any_order(percent, first):
    positive = np.isin(np.arange(97), [first, first + 1, first + 2])
    assert recall_at(np.ones(97), positive, percent) == pytest.approx(percent / 100)


def test_ties_give_the_mean_over_all_their_orders():
    score, positive = np.array([3, 2, 2, 2, 1.0]), np.array([0, 1, 0, 1, 1], bool)
    orders = [sorted(order, key=lambda row: -score[row]) for order in permutations(range(5))]
    expected = np.mean([positive[order[:2]].sum() / 3 for order in orders])
    assert recall_at(score, positive, 40) == pytest.approx(expected)


@given(survival_samples(), st.sampled_from([1, 10, 30, 100]))
def test_recall_matches_the_definition(sample, percent):
    positive, _, score = sample
    assert recall_at(score, positive, percent) == pytest.approx(
        plain_recall(score, positive, percent)
    )


@pytest.mark.parametrize("by_owner", [False, True])
def test_bootstrap_equals_resampling_the_rows(by_owner):
    rng = np.random.default_rng(3)
    owner = rng.permutation(np.arange(120) % 17) if by_owner else np.arange(120)
    positives = rng.random(120) < np.array([[0.02], [0.1], [0.3]])
    shared = rng.normal(size=120).round(1)
    scores = {
        "one order": np.stack([shared, 2 * shared, 3 * shared]),
        "three": rng.random((3, 120)),
    }

    ours = bootstrap_recall(scores, positives, [10, 30], 40, 42, owner if by_owner else None)

    draws, units = np.random.default_rng(42), owner.max() + 1
    for resample in range(40):
        rows = np.concatenate([np.flatnonzero(owner == u) for u in draws.integers(0, units, units)])
        for name, score in scores.items():
            expected = [
                [plain_recall(score[h, rows], positives[h, rows], k) for k in (10, 30)]
                for h in range(3)
            ]
            np.testing.assert_allclose(ours[name][:, :, resample], expected, atol=1e-12)


@pytest.mark.parametrize("levels", [1, 3, 70_000])
def test_counts_stay_exact_for_a_huge_owner_that_is_drawn_often(levels):
    rng = np.random.default_rng(4)
    score, owner = rng.integers(0, levels, 70_000).astype(float), np.arange(70_000) // 69_000
    positive, draws = np.arange(70_000) % 7_000 == 6_500, np.array([[255], [1]], np.uint16)
    times = draws[owner, 0].astype(int)
    higher, tied = (
        np.array([times[compare(score, level)].sum() for level in score[positive]])
        for compare in (np.greater, np.equal)
    )
    found = np.clip((0.6 * times.sum() - higher) / tied, 0, 1)
    recall = Ranking(score, positive[None], owner).recall([60], draws)
    assert recall.item() == pytest.approx(np.average(found, weights=times[positive]))


def test_p_value_is_recentred_two_sided_and_never_below_one_over_b():
    differences = 0.25 + np.array([-0.5, -0.25, -0.125, 0, 0, 0.125, 0.25, 0.5])
    assert paired_p_value(differences, 0.25) == 4 / 8
    assert paired_p_value(-differences, -0.25) == 4 / 8
    assert paired_p_value(differences + 10, 10.25) == 1 / 8

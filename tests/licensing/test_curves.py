import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from patent_spark.licensing.models.curves import (
    Anniversaries,
    Classifiers,
    Cure,
    ProportionalHazards,
    probabilities,
)

STEADY = ([-1, 999], [0.0, 0.1], 1e-4)  # a hazard of 1e-4 a day, for ever
HORIZONS = [365, 1095, 1825]
CURVES = [
    ProportionalHazards(*STEADY, centre=0.5),
    Cure(*STEADY, shift=0.2),
    Classifiers(*STEADY, HORIZONS, [1, 1, 1], [0, 0, 0], ordered=True),
]


def chances(curve, outputs, age=-1, last_day=np.inf):
    found = probabilities(curve, np.array([outputs]), np.array([age]), np.array([last_day]))
    return [float(p[0]) for p in found.values()]


def test_a_steady_hazard_gives_the_exponential_at_any_age_until_expiry():
    expected = 1 - np.exp(-2e-4 * np.array([365, 1095, 1400]))
    assert chances(CURVES[0], [0.5 + np.log(2)], age=4000, last_day=5400) == pytest.approx(expected)


def test_the_cure_curve_is_conditional_on_no_event_so_far():
    ever, waiting = expit(0.2), lambda days: np.exp(-1e-4 * (days + 1) * np.exp(1.2))
    expected = ever * (waiting(2000) - waiting(2365)) / (1 - ever + ever * waiting(2000))
    assert chances(CURVES[1], [0, 1], age=2000)[0] == pytest.approx(expected)


def test_classifiers_give_their_own_probabilities_at_their_horizons():
    assert chances(CURVES[2], [-3, -2, -1]) == pytest.approx(expit([-3, -2, -1]))


@given(
    st.lists(st.floats(-500, 500), min_size=3, max_size=3), st.integers(-1, 7000), st.integers(0, 2)
)
def test_probabilities_are_valid_and_grow_with_the_horizon(outputs, age, which):
    one, three, five = chances(CURVES[which], outputs[: which + 1], age)
    assert 0 <= one <= three + 1e-12 and three <= five + 1e-12 and five <= 1


def test_a_deal_must_come_before_the_lapse():
    """Against a simulation of patents that are 1,000 days old."""
    rng, lapses = np.random.default_rng(0), {900: 0.9, 1461: 0.4, 2700: 0.3}
    deal = 1000 + rng.exponential(1 / 4e-4, 10**6)
    ends = [np.where(rng.random(10**6) < lapses[day], day, np.inf) for day in (1461, 2700)]
    expected = [np.mean((deal <= 1000 + days) & (deal <= np.minimum(*ends))) for days in HORIZONS]
    found = probabilities(
        CURVES[0],
        np.array([[0.5 + np.log(4)]]),
        np.array([1000]),
        np.array([np.inf]),
        lapses=[(np.array([day]), np.array([chance])) for day, chance in lapses.items()],
    )
    assert [p[0] for p in found.values()] == pytest.approx(expected, abs=2e-3)


def test_a_patent_lapses_only_on_an_anniversary():
    curve, (first, second) = Anniversaries.fitted(1, [-2, -1, 0]), expit([-1.5, -0.5])
    assert chances(curve, [0.5]) == pytest.approx([0, 0, first])
    assert chances(curve, [0.5], age=1200) == pytest.approx(
        [first, first, first + (1 - first) * second]
    )
    assert chances(curve, [0.5], age=1461, last_day=2900) == [0, 0, 0]

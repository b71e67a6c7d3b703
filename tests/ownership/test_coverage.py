import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from patent_spark.licensing.ownership.coverage import coverage_of
from tests.support import day


def recorded(*spans, rate=20, seed=0):
    """Records on working days. A span is two dates, or two dates and a rate of its own."""
    rng, days, counts = np.random.default_rng(seed), [], []
    for start, stop, *own in spans:
        span = np.arange(start, stop, dtype="datetime64[D]")
        days.append(span[np.is_busday(span)])
        counts.append(rng.poisson(own[0] if own else rate, len(days[-1])))
    days, counts = np.concatenate(days), np.concatenate(counts)
    return days[counts > 0], counts[counts > 0]


@given(st.integers(0, 10**6), st.sampled_from([0.02, 0.3, 2, 1000]))
def test_records_without_a_hole_end_with_the_last(seed, rate):
    days, counts = recorded(("2005-01-01", "2024-01-20"), rate=rate, seed=seed)
    coverage = coverage_of((days, counts))
    assert coverage.hole() is None
    assert 0 <= (days[-1].item() - coverage.ends).days <= 10 / rate


@given(st.integers(0, 10**6), st.sampled_from([3, 1000]), st.sampled_from([0, 0.01]))
def test_the_data_ends_before_a_hole_even_if_that_has_a_trickle(seed, rate, trickle):
    spans = ("2005-01-01", "2024-01-20"), ("2024-01-20", "2025-01-01", trickle * rate)
    coverage = coverage_of(recorded(*spans, ("2025-01-01", "2025-04-01"), rate=rate, seed=seed))
    assert abs((coverage.ends - day("2024-01-19")).days) <= 5
    assert "PASYR" in coverage.hole()


@pytest.mark.parametrize("stray", ["2018-02-01", "2026-03-02"])
def test_one_late_date_does_not_move_the_end(stray):
    days, counts = recorded(("2010-01-01", "2017-10-13"))
    coverage = coverage_of((np.r_[days, np.datetime64(stray)], np.r_[counts, 2]))
    assert (coverage.ends, coverage.hole()) == (day("2017-10-12"), None)


def test_a_few_records_are_all_believed():
    days = np.array(["2010-01-01", "2015-01-01"], "datetime64[D]")
    assert coverage_of((days, np.array([20, 1]))).ends == day("2015-01-01")


def test_records_begin_where_they_start_in_earnest():
    spans = ("1975-01-01", "1980-08-01", 0.01), ("1980-08-01", "2000-01-01")
    assert coverage_of(recorded(*spans)).begins == day("1980-08-01")

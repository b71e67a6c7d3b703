import numpy as np
import pyarrow as pa
import pytest

from patent_spark.licensing.fees import LapseRates
from patent_spark.licensing.term import Window, expiry_dates
from tests.support import day


def columns(**values):
    return {name: pa.array([day(v) if isinstance(v, str) else v]) for name, v in values.items()}


@pytest.mark.parametrize(
    ("others", "expiry"),
    [
        ({}, "2028-05-20"),
        ({"term_extension_days": 812}, "2030-08-10"),
        ({"earliest_filing_date": "2003-02-01"}, "2023-02-01"),
        ({"earliest_filing_date": "2003-02-01", "term_extension_days": 10}, "2023-02-11"),
        ({"term_extension_days": 812, "disclaimed_after": "2025-01-01"}, "2025-01-01"),
        ({"reported_expiry": "2031-01-01"}, "2031-01-01"),
        ({"filing_date": "1990-01-01", "grant_date": "2004-01-01"}, "2020-12-31"),
    ],
)
def test_the_term_follows_the_statute(others, expiry):
    patent = columns(**{"filing_date": "2008-05-20", "grant_date": "2011-08-16"} | others)
    assert expiry_dates(patent)[0].item() == day(expiry)


def test_a_patents_age_and_last_day():
    filed, granted = ["2005", "1990", "NaT", "2019"], ["2010", "2004", "2010", "2021"]
    dates = {"filing_date": np.array(filed, "M8[D]"), "grant_date": np.array(granted, "M8[D]")}
    window = Window.on(np.datetime64("2020-01-01"), dates, "grant", None)
    assert window.age.tolist() == [3652, 5844, 3652, -1]
    assert (window.last_day / 365.25).round(2).tolist() == [15, 17, 17, 18]


def test_a_paid_fee_rules_its_lapse_out_and_an_overdue_one_makes_it_likely():
    rates = LapseRates([0.2, 0.2, 0.5], [0.1, 0.25, 1])

    def chances(paid, known_on):
        patent = columns(
            filing_date="2008-01-01",
            grant_date="2010-01-01",
            fees_paid=paid,
            fees_known_on=known_on,
        )
        return Window.on(np.datetime64(known_on), patent, "grant", rates).lapse_chances[0]

    assert chances(1, "2013-12-02") == pytest.approx([0, 0.2, 0.5])
    assert chances(0, "2013-12-02") == pytest.approx([0.2 / (0.2 + 0.8 * 0.25), 0.2, 0.5])
    assert chances(0, "2011-01-01") == pytest.approx([0.2, 0.2, 0.5])

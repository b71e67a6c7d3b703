from datetime import date

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from patent_spark.errors import UserError
from patent_spark.records.dates import parse_dates, plausible

DAYS = st.dates(date(1976, 1, 1), date(2025, 12, 31))
UNAMBIGUOUS = ["%Y-%m-%d", "%Y%m%d", "%Y/%m/%d", "%Y-%m-%dT00:00:00Z", "%d %b %Y", "%B %d, %Y"]


def parsed(*texts, order="auto"):
    return parse_dates(pa.array(texts, pa.string()), order).to_pylist()


@given(st.lists(st.tuples(DAYS, st.sampled_from([*UNAMBIGUOUS, "%d-%b-%y", "%Y%m%d.0"]))))
def test_spellings_may_be_mixed(days):
    assert parsed(*(day.strftime(form) for day, form in days)) == [day for day, _ in days]


@given(st.lists(DAYS), st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%m/%d/%y 0:00"]))
def test_one_telling_date_settles_the_order_of_all(days, form):
    days = [*days, date(2015, 3, 25)]
    assert parsed(*(day.strftime(form) for day in days)) == days


@given(st.lists(st.text() | st.text("0123456789/-. MarchT:")))
def test_any_text_gives_a_date_or_none(texts):
    assert len(parsed(*texts, order="day_first")) == len(texts)


def test_numbers_from_bigquery_and_from_spreadsheets():
    assert parse_dates(pa.array([20150106, 0, 42010])).to_pylist() == [
        date(2015, 1, 6),
        None,
        date(2015, 1, 6),
    ]


def test_ambiguous_dates_name_the_setting():
    with pytest.raises(UserError, match=r"01/02/2024 could have.*ingest\.date_order=day_first"):
        parsed("03/03/2020", "01/02/2024")
    assert parsed("01/02/2024", order="day_first") == [date(2024, 2, 1)]
    assert parsed("01/02/2024", order="month_first") == [date(2024, 1, 2)]


def test_contradicting_dates_are_refused():
    with pytest.raises(UserError, match="25/03/2015 has the day first and 03/26/2015 the month"):
        parsed("25/03/2015", "03/26/2015")


@pytest.mark.parametrize(
    "text", ["1074-08-14", "00000000", "20121000", "2015", "March 2015", "2915-01-06", "pending"]
)
def test_what_is_no_possible_day_is_null(text):
    assert plausible(parse_dates(pa.array([text]))).to_pylist() == [None]

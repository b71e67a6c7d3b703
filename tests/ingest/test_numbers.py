import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from patent_spark.records import numbers
from patent_spark.records.claims import split_claims


def one(function, value):
    return function(pa.array([value]))[0].as_py()


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        *(
            (spelling, "7650331")
            for spelling in (
                "US-7650331-B1",
                "US7650331B1",
                "US 7,650,331 B1",
                "07650331",
                "7650331.0",
                "7.650331E+06",
                "U.S. Patent No. 7,650,331",
                '="7650331"',
                7650331,
                7650331.0,
            )
        ),
        ("D668832", "D668832"),
        ("668832", "668832"),
        ("10000000", "10000000"),
        ("1000000", "1000000"),
        ("7.650.000", "7650000"),
        ("D0939807", "D939807"),
        ("Des. 939,807", "D939807"),
        ("PP04908", "PP4908"),
        ("US-RE45678-E", "RE45678"),
        ("US-6140234-A", "6140234"),
        *((wrong, None) for wrong in ("7.65E+06", "EP1234567", "20140229180", "10/871,244", "0")),
    ],
)
def test_patent_numbers(written, expected):
    assert one(numbers.patent_ids, written) == expected


@pytest.mark.parametrize(
    "written", ["US-2014229180-A1", "US2014/0229180A1", "20140229180", "2014229180", 20140229180.0]
)
def test_one_publication(written):
    assert one(numbers.publication_ids, written) == "20140229180"


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("05652908", "05652908"),
        ("5652908", "05652908"),
        ("US10/871,244", "10871244"),
        ("US-201113017029-A", "13017029"),
        ("US 201715458258 A", "15458258"),
        ("US-87124404-A", None),  # a serial and a year, which is not application 87/124,404
        ("PCT/US01/04923", None),
    ],
)
def test_application_numbers(written, expected):
    assert one(numbers.application_ids, written) == expected


SPELLINGS = ["{s}{n}", "{s}{n:08}", "US-{s}{n}-B2", "us {s}{n:,} a", " US{s}{n}S1 ", "{s}{n}.0"]
PATENTS = st.tuples(
    st.sampled_from(["", "D", "PP", "RE", "H"]),
    st.integers(1, 99_999_999),
    st.sampled_from(SPELLINGS),
)


@given(st.lists(PATENTS, min_size=1))
def test_any_spelling_gives_the_number_and_its_key_gives_it_back(patents):
    ids = numbers.patent_ids(pa.array([form.format(s=s, n=n) for s, n, form in patents]))
    assert ids.to_pylist() == [f"{series}{number}" for series, number, _ in patents]
    assert numbers.patents_of_keys(numbers.patent_keys(ids).to_numpy())[0] == ids


@given(st.lists(st.none() | st.text() | st.text("0123456789USDE+.,/- ")))
def test_any_text_gives_a_settled_number_or_none(texts):
    values = pa.array(texts, pa.string())
    assert len(numbers.whole_numbers(values)) == len(texts)
    for normalise in (numbers.patent_ids, numbers.application_ids, numbers.publication_ids):
        assert normalise(normalise(values)) == normalise(values)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("What is claimed is: 1. A box.\n2. The box of claim 1.\n 3. The box of claim 2.", 3),
        ("1-20. (canceled)\n21. A box.\n22. (Cancelled)\n23. The box of claim 21.", 2),
        ("1. A method:\n 1. heating;\n 4. cooling 2.5 g.\n2. The method of claim 1.", 2),
        ("The ornamental design for a box, as shown.", 1),
    ],
)
def test_claims_are_counted_from_their_text(text, expected):
    assert len(split_claims(text)) == expected

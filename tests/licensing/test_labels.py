import numpy as np
import pytest

from patent_spark.errors import UserError
from patent_spark.licensing.labels.timeline import Timeline, derive_timeline
from patent_spark.platform.workspace import Workspace
from patent_spark.settings import load_settings
from tests.support import day, fee_row, labelled, patent_row, record_row, write_records

TIMELINE = Timeline(
    *map(day, ["2020-01-01", "2020-01-01", "2014-01-01", "2016-01-01", "2019-01-01"])
)


NAMES = []


def number_of(name):
    """The patents go by names here, which stand for numbers."""
    if name and name not in NAMES:
        NAMES.append(name)
    return name and 7_000_000 + NAMES.index(name)


def patent(name, *dates, **others):
    return patent_row(number_of(name), *dates, **others)


def record(name, *dates, **others):
    return record_row(number_of(name), *dates, **others)


@pytest.fixture(scope="module")
def label(spark, tmp_path_factory):
    patents = [
        patent("none"),
        patent("twice"),
        patent("application", application_id="12000001"),
        patent("publication", publication_id="20090000001"),
        patent("number wins", application_id="12000002"),
        patent("shared 1", application_id="12000003"),
        patent("shared 2", application_id="12000003"),
        patent("before grant"),
        patent("on grant"),
        patent("before filing"),
        patent("recorded late"),
        patent("before grant, recorded late"),
        patent("terminated"),
        patent("no filing date", filed=None),
        patent("design") | {"patent_type": "design"},
        patent("validation", "2015-01-01"),
        patent("test", "2019-01-01"),
        patent("later", "2019-01-02"),
        patent("unobserved", "2020-06-01"),
        patent("sold"),
        patent("inventor only"),
        patent("pledged again"),
        patent("lapsed"),
        patent("lapse entered after the cut", "2011-12-20"),
        patent("expired", earliest_filing_date=day("1995-01-01")),
    ]
    records = [
        record("twice", "2012-01-01"),
        record("twice", "2011-01-01", "2013-01-01"),
        record(None, "2010-01-11", application_id="12000001"),
        record(None, "2010-01-21", publication_id="20090000001"),
        record("twice", "2014-01-01", application_id="12000002"),
        record(None, "2011-02-02", application_id="12000003"),
        record("before grant", "2009-01-01"),
        record("before grant", "2012-01-01"),
        record("on grant", "2010-01-01"),
        record("before filing", "2007-01-01"),
        record("recorded late", "2011-01-01", "2016-01-01"),
        record("before grant, recorded late", "2009-01-01", "2017-01-01"),
        record("terminated", "2011-01-01", kind="license_termination"),
        record("test", "2019-02-01", "2019-06-01"),
        record("sold", "2008-02-01", kind="assignment", by="DOE, JANE"),
        record("sold", "2009-01-01", kind="assignment"),
        record("sold", "2010-03-02", kind="assignment"),
        record("inventor only", "2010-05-01", kind="assignment", by="LE, QUI V., MR."),
        record("pledged again", "2009-01-01", kind="security_interest"),
        record("pledged again", "2010-01-31", kind="security_interest"),
        record("lapsed", "2015-01-01"),
    ]
    lapses = {"lapsed": "2014-02-06", "lapse entered after the cut": "2016-01-25"}
    fees = [fee_row(number_of(name), "EXP.", entered) for name, entered in lapses.items()]
    workspace = Workspace(tmp_path_factory.mktemp("labels"))
    write_records(workspace, patents, records, fees)

    def outcomes(*overrides):
        rows = labelled(workspace, TIMELINE, overrides)
        found = {r.patent_id: r.left_out or (r.split, r.event, r.duration_days) for r in rows}
        return {name: found[str(number_of(name))] for name in NAMES}

    return outcomes


def test_the_default_label(label):
    censored_at_cut = ("train", False, 2190)
    assert label() == {
        "none": censored_at_cut,
        "twice": ("train", True, 365),
        "application": ("train", True, 10),
        "publication": ("train", True, 20),
        "number wins": censored_at_cut,
        "shared 1": censored_at_cut,
        "shared 2": censored_at_cut,
        "before grant": "event on or before grant",
        "on grant": "event on or before grant",
        "before filing": "event on or before grant",
        "recorded late": censored_at_cut,
        "before grant, recorded late": censored_at_cut,
        "terminated": censored_at_cut,
        "no filing date": censored_at_cut,
        "design": "not a utility patent",
        "validation": ("validation", False, 364),
        "test": ("test", True, 31),
        "later": ("later", False, 364),
        "unobserved": "grant after the records end",
        "sold": censored_at_cut,
        "inventor only": censored_at_cut,
        "pledged again": censored_at_cut,
        "lapsed": ("train", False, 1461),
        "lapse entered after the cut": ("train", False, 1472),
        "expired": ("train", False, 1826),
    }


def test_the_papers_label(label):
    found = label(
        "label.event=paper_license",
        "label.origin=filing",
        "split.point_in_time=false",
        "label.match_applications=false",
        "label.while_in_force=false",
    )
    assert found["lapsed"] == ("train", True, 2557)
    assert found["before filing"] == ("train", True, 0)
    assert found["before grant"] == ("train", True, 366)
    assert found["recorded late"] == found["terminated"] == ("train", True, 1096)
    assert found["application"] == ("train", False, 4383)
    assert found["no filing date"] == "no plausible filing date"


def test_a_sale_or_pledge_is_the_next_one_and_never_the_inventors_assignment(label):
    sales = label("label.event=sale")
    assert sales["sold"] == ("train", True, 60)
    assert not sales["inventor only"][1]
    assert label("label.event=sale", "label.origin=filing")["sold"] == ("train", True, 366)
    assert label("label.event=security_interest")["pledged again"] == ("train", True, 30)


def daily(start, stop):
    days = np.arange(start, stop, dtype="datetime64[D]")
    return days, np.ones(len(days), int)


def test_the_default_split_leaves_five_observed_years_for_the_test():
    span = daily("2000-01-01", "2024-01-15")
    timeline = derive_timeline(load_settings(), span[0][-1].item(), span)
    assert (timeline.validation_from, timeline.test_from) == (day("2014-01-01"), day("2018-01-01"))


@pytest.mark.parametrize("year", range(2007, 2030))
def test_another_year_of_data_moves_the_test_period_forward(year):
    spans = (daily("2004-01-01", f"{end}-01-01") for end in (year, year + 1))
    earlier, later = (derive_timeline(load_settings(), span[0][-1].item(), span) for span in spans)
    assert earlier.validation_from < earlier.test_from < later.test_from


def test_a_split_with_nothing_before_it_names_the_span_of_the_data():
    span = daily("2010-01-01", "2020-01-01")
    with pytest.raises(UserError, match=r"before 2005-01-01; they span 2010-01-01 to 2019-12-31"):
        derive_timeline(
            load_settings(None, ["split.test_from=2005-01-01"]), day("2019-12-31"), span
        )

import math
from datetime import date, timedelta
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pytest

from patent_spark.licensing.history.features import (
    FACE_COLUMNS,
    Subjects,
    days_and_ages,
    history_features,
)
from patent_spark.licensing.history.layout import DEALS, FADING_DAYS, FEATURES
from patent_spark.licensing.history.store import History
from patent_spark.platform.workspace import Workspace
from patent_spark.records.parties import party_keys
from tests import support
from tests.support import day, patent_row, record_row, write_records

END = day("2030-01-01")
FIRMS = ["Alpha Inc.", "Beta Corp.", "Gamma LLC", "Delta GmbH"]


def history_of(folder, patents, records):
    workspace = Workspace(folder)
    write_records(workspace, patents, records)
    return History.load(support.history_of(workspace, END))


def number(when):
    return (when - date(1970, 1, 1)).days


def features_on(history, patents, when):
    rows = history.rows_of(np.array([patent["key"] for patent in patents]))
    days = np.full(len(rows), number(when))
    values = history_features(history, Subjects.known(history, rows), days, 0 * days)
    return dict(zip(FEATURES, values.astype(float).T, strict=True))


def random_world(seed, kinds):
    rng = np.random.default_rng(seed)
    patents, records = [], []
    for index in range(60):
        granted = day("2001-01-02") + timedelta(int(rng.integers(0, 5000)))
        earlier = [p["key"] for p in patents if p["grant_date"] < granted and rng.random() < 0.2]
        own = {"assignees": [rng.choice(FIRMS)], "cpc": [rng.choice(["A61K9/00", "G06F1/00"])]}
        patents.append(patent_row(7_000_000 + index, str(granted), cited=earlier or None, **own))
        executed = granted
        for _ in range(rng.integers(0, 4)):
            executed += timedelta(int(rng.integers(200, 900)))
            recorded = executed + timedelta(int(rng.integers(0, 150)))
            kind, to = str(rng.choice(kinds)), rng.choice(FIRMS).upper()
            records.append(record_row(7_000_000 + index, str(executed), str(recorded), kind, to=to))
    return patents, records


def rates_by_definition(patents, records, when, members, first_only=False):
    """Day by day. `members(patent, day)` says whether the patent then belonged to the group."""
    totals = np.zeros((2, 2, 4))  # group and all; lifetime and recent; days and three events
    for patent in patents:
        start = patent["grant_date"]
        own = [
            r for r in records if r["patent_id"] == patent["patent_id"] and r["recorded_on"] <= when
        ]
        changes = sorted({start, *(r["recorded_on"] for r in own), when})
        for since, until in pairwise(changes) if start < when else ():
            ages = np.arange((when - until).days, (when - since).days) + 0.5
            days = [len(ages), np.exp(-ages / FADING_DAYS).sum()]
            totals[:, :, 0] += np.outer([members(patent, since), True], days)
        for place, kind in enumerate(("commercial_license", "assignment", "security_interest"), 1):
            for count, record in enumerate(r for r in own if r["kind"] == kind):
                inside = members(patent, record["recorded_on"] - timedelta(1))
                weights = [1, math.exp(-(when - record["recorded_on"]).days / FADING_DAYS)]
                totals[:, :, place] += np.outer(
                    [inside and not (first_only and count), True], weights
                )
    group, everyone = totals
    expected = group[:, :1] * everyone[:, 1:] / everyone[:, :1]
    return np.log((group[:, 1:] + 1) / (expected + 1)).ravel()


def test_rates_match_their_definition(spark, tmp_path):
    patents, records = random_world(1, ["commercial_license", "assignment", "security_interest"])
    history, when = history_of(tmp_path, patents, records), day("2013-06-01")

    def owner(patent, on):
        sales = [
            r
            for r in records
            if r["patent_id"] == patent["patent_id"] and r["kind"] == "assignment"
        ]
        names = [
            patent["assignees"][0],
            *(r["assignees"][0] for r in sales if r["recorded_on"] <= on),
        ]
        return names[-1].upper()

    granted = [patent for patent in patents if patent["grant_date"] <= when]
    found = features_on(history, granted, when)
    for row, patent in list(enumerate(granted))[::4]:
        groups = {
            "owner": lambda p, on, own=patent: owner(p, on) == owner(own, when),
            "subclass": lambda p, _, own=patent: p["cpc"] == own["cpc"],
            "cited": lambda p, _, own=patent: p["key"] in (own["cited"] or ()),
        }
        for group, members in groups.items():
            ours = [found[name][row] for name in FEATURES if name.startswith(f"{group}_")]
            expected = rates_by_definition(patents, records, when, members, group == "cited")
            assert ours == pytest.approx(expected, abs=2e-3), group
        held = sum(groups["owner"](other, when) for other in granted)
        citing = sum(patent["key"] in (other["cited"] or ()) for other in granted)
        counts = [np.expm1(found[name][row]) for name in ("portfolio", "forward_citations")]
        assert counts == pytest.approx([held, citing], abs=0.05)
    assert min(found[name].std() for name in FEATURES[:18]) > 0


def test_future_records_and_patents_change_no_feature(spark, tmp_path_factory):
    seed, cut = 7, day("2010-05-17")
    kinds = [*DEALS.keys() - {"sale"}, "assignment", "merger", "name_change", "government_license"]
    patents, records = random_world(seed, sorted(kinds))
    # Also deals that were struck long ago, but are recorded only later.
    late = str(cut + timedelta(1))
    records += [record_row(p["key"], "2005-01-01", late, "assignment", to="X") for p in patents]
    past = [patent for patent in patents if patent["grant_date"] <= cut]
    known = [record for record in records if record["recorded_on"] <= cut]
    then, now = (
        history_of(tmp_path_factory.mktemp("w"), *rows)
        for rows in ((past, known), (patents, records))
    )
    for when in (cut, cut - timedelta(700)):
        granted = [patent for patent in past if patent["grant_date"] <= when]
        np.testing.assert_equal(features_on(now, granted, when), features_on(then, granted, when))
    later = cut + timedelta(400)
    assert (
        features_on(now, past, later)["portfolio"] != features_on(then, past, later)["portfolio"]
    ).any()


@pytest.fixture(scope="module")
def story(spark, tmp_path_factory):
    acme = {"assignees": ["Acme Corp."], "cpc": ["F01N5/02"]}
    patents = [
        patent_row(1, **acme),
        patent_row(2, **acme, inventors=["A", "B"], independent_claim_count=3, cited=[1]),
        patent_row(3, **acme, government_interest="Made with federal support."),
        patent_row(4),
        patent_row(5, assignees=["Quiet Ltd"]),
    ]
    records = [
        record_row(1, "2011-01-01", to="LICENSEE INC"),
        record_row(1, "2012-01-01", "2012-06-01", "name_change", to="NEWCO, INC."),
        record_row(1, "2014-01-01", kind="merger", by="NEWCO, INC.", to="GIANT PLC"),
        record_row(2, "2009-01-01", "2011-01-01", "assignment", "FIRST INC", "SECOND INC"),
        record_row(2, "2012-01-01", kind="name_change", to="ACME CORPORATION, THE"),
        record_row(3, "2013-01-01", kind="assignment", to="BUYER INC"),
        record_row(3, "2011-01-01", "2015-01-01", "assignment", to="MIDDLEMAN INC"),
        record_row(4, "2008-02-01", kind="assignment", by="DOE, JANE", to="EMPLOYER INC"),
        record_row(5, "2009-01-01", "2016-01-01", "government_license"),
    ]
    return patents, history_of(tmp_path_factory.mktemp("story"), patents, records)


@pytest.mark.parametrize(
    ("patent", "when", "owner"),
    [
        (1, "2012-05-31", "Acme"),
        (1, "2012-06-01", "Newco"),
        (1, "2020-01-01", "Giant"),
        (2, "2020-01-01", "Acme"),
        (3, "2020-01-01", "Buyer"),
        (4, "2010-01-01", "Employer"),
    ],
)
def test_the_owner_is_followed_by_recorded_date(story, patent, when, owner):
    _, history = story
    found = history.owners_on(history.rows_of(np.array([patent])), np.array([number(day(when))]))
    assert found == party_keys(pa.array([owner]))


def test_a_renamed_owner_keeps_its_past_and_a_buyer_starts_afresh(story):
    patents, history = story
    rates = features_on(history, patents, day("2014-01-01"))["owner_licensing_lifetime"]
    expected = 1 / 5  # one of five patents that have all been held equally long
    assert rates[0] == pytest.approx(math.log(2 / (1 + expected)), abs=1e-3)
    assert rates[2] == pytest.approx(math.log(1 / (1 + expected / 4)), abs=1e-3)


def test_a_deal_counts_the_square_root_of_its_size(spark, tmp_path):
    patents = [
        patent_row(n, assignees=["Bulk Inc." if n <= 9 else "Single Inc."]) for n in range(1, 19)
    ]
    records = [record_row(n, "2012-01-01") | {"record_id": "1/1"} for n in range(1, 10)]
    records += [record_row(n, "2012-01-01") for n in (10, 11, 12)]
    found = features_on(history_of(tmp_path, patents, records), patents, day("2013-01-01"))
    assert found["owner_licensing_lifetime"] == pytest.approx(0, abs=1e-3)


def test_the_facts_of_a_patent(story):
    patents, history = story
    early, late = (features_on(history, patents, day(f"{year}-01-01")) for year in (2015, 2016))
    assert early["government_interest"].tolist() == [0, 0, 1, 0, 0]
    assert late["government_interest"].tolist() == [0, 0, 1, 0, 1]
    counts = [np.expm1(late[name][1]) for name in ("inventors", "independent_claims")]
    assert counts == pytest.approx([2, 3], abs=0.01) and np.isnan(late["inventors"][0])
    assert late["pendency"] == pytest.approx(2, abs=0.01)
    assert features_on(history, patents, day("2009-01-01"))["pendency"] == pytest.approx(
        1, abs=0.01
    )
    assert features_on(history, patents, day("2028-01-01"))["portfolio"].tolist() == [0] * 5


def test_a_new_patent_gets_what_a_known_one_with_the_same_face_gets(story):
    patents, history = story
    schema = pa.schema({"patent_id": pa.string(), **FACE_COLUMNS})
    rows = pa.Table.from_pylist([patents[1], patents[1] | {"patent_id": None}], schema)
    when = days_and_ages(history, rows, "grant", np.datetime64("2015-01-01"))
    known, new = history_features(history, Subjects.of(history, rows), *when)
    assert known.any() and (known == new).all()

"""`legal_status`, `parties` and the labels of lapses, whose answers can be read off the rows."""

import pytest

from patent_spark.licensing.labels.lapses import label_lapses
from patent_spark.licensing.labels.timeline import Timeline
from patent_spark.licensing.ownership.provenance import StatusProvenance
from patent_spark.licensing.ownership.stage import write_ownership
from patent_spark.platform.workspace import Workspace
from patent_spark.records.relations import parties_named
from patent_spark.settings import load_settings
from tests.support import day, fee_row, patent_row, record_row, rows_by, write_records

END = day("2020-01-01")


def own_group(name, group, kind=None):
    return {"name": name, "group": group, "type": kind, "key": parties_named([name], {})[name].key}


@pytest.fixture(scope="module")
def owned(spark, tmp_path_factory):
    """All patents were filed in 2008 and granted on 2010-01-01, unless they say otherwise."""
    patents = [
        patent_row(1, assignees=["Toyota Motor Corp"]),
        patent_row(2, assignees=["Toyota Motor Corp", "Acme Corp."]),
        patent_row(3, assignees=["Oldname Inc"]),
        patent_row(4, assignees=["Google Inc"]),
        patent_row(5, "2017-01-03"),
        patent_row(6, reported_status="lapsed", reported_lapse=day("2013-03-01")),
        patent_row(7, reported_status="in_force"),
        patent_row(8, earliest_filing_date=day("1999-01-01")),
        patent_row(9, assignees=["Acme Corporation"]),
        patent_row("RE9", "2015-01-06", "2013-01-01", reissue_of="9")
        | {"key": 4 * 10**9, "patent_type": "reissue"},
        patent_row("D10") | {"key": 10**9, "patent_type": "design"},
        patent_row(11, "1999-03-09", "1998-01-20", application_id="08009793"),
    ]
    toyota = "TOYOTA JIDOSHA KABUSHIKI KAISHA"
    records = [
        record_row(1, "2008-02-01", kind="assignment", by="DOE, JANE", to=toyota),
        record_row(1, "2012-01-01", kind="assignment", by=toyota, to="TOYOTA IP HOLDINGS LLC"),
        record_row(3, "2012-01-01", kind="name_change", by="OLDNAME INC", to="NEWNAME INC"),
        record_row(4, "2012-01-01", kind="assignment", by="GOOGLE INC", to="WAYMO LLC"),
        record_row(4, "2013-01-01", kind="security_interest", to="QUIET CAPITAL LP"),
        record_row("RE9", "2016-01-01", to="ZENO LLC"),
        record_row(None, "1993-06-01", application_id="08009793"),
        record_row(7, "2020-01-01", kind="other"),
        record_row(7, "2024-01-01") | {"record_id": "own/1"},
    ]
    fees = [
        *(fee_row(n, "M2551", "2013-06-01", "small") for n in (1, 2, 3, 9)),
        fee_row(1, "M2552", "2017-06-01", "small"),
        fee_row(2, "EXP.", "2018-02-06"),
        fee_row(3, "EXP.", "2018-02-06"),
        fee_row(3, "EXPX", "2018-06-01"),
        fee_row(3, "M1552", "2018-06-01"),
        fee_row("RE9", "M1552", "2017-06-01"),
        fee_row(99, "REM.", "2020-01-01"),
    ]
    groups = [own_group("Google LLC", "Alphabet"), own_group("Waymo, LLC", "ALPHABET INC.")]
    workspace = Workspace(tmp_path_factory.mktemp("owned"))
    write_records(workspace, patents, records, fees, [*groups, own_group("Zeno", None, "lender")])
    write_ownership(workspace, load_settings())
    return workspace


def test_each_patents_status(owned):
    rows = rows_by(owned, "legal_status")
    assert {n: (row["status"], str(row["ended_on"] or "")) for n, row in rows.items()} == {
        "1": ("in_force", ""),
        "2": ("lapsed", "2018-01-01"),
        "3": ("in_force", ""),  # reinstated
        "4": ("unverified", ""),
        "5": ("in_force", ""),  # no fee has fallen due
        "6": ("lapsed", "2013-03-01"),
        "7": ("in_force", ""),
        "8": ("expired", "2019-01-01"),
        "9": ("in_force", ""),
        "RE9": ("in_force", ""),
        "D10": ("in_force", ""),
        "11": ("expired", "2018-01-20"),
    }
    assert rows["RE9"]["expires_on"] == day("2028-01-01")
    assert rows["D10"]["expires_on"] == day("2024-01-01")
    assert rows["2"]["owners"] == ["Toyota Motor Corp", "Acme Corp."]


def test_the_next_fee(owned):
    rows = rows_by(owned, "legal_status")
    assert [(rows[n]["next_fee_due"], rows[n]["next_fee_usd"]) for n in ("1", "5", "2", "D10")] == [
        (day("2021-07-01"), 0.4 * 8280),
        (day("2020-07-03"), 2150),
        (None, None),
        (None, None),
    ]


def test_an_own_licence_does_not_move_the_datas_end(owned):
    assert StatusProvenance.of(owned.table("legal_status").current()).as_of == END


def test_a_reissues_licence_is_the_originals_and_another_series_joins_nothing(owned):
    rows = rows_by(owned, "events")
    assert (rows["9"]["kind"], rows["9"]["matched_by"]) == ("commercial_license", "reissue")
    assert not {"RE9", "11"} & rows.keys()


def test_spellings_become_parties_and_groups(owned):
    rows = rows_by(owned, "parties", "name")
    assert rows["TOYOTA JIDOSHA KABUSHIKI KAISHA"]["party"] == "Toyota Motor Corp"
    assert rows["Acme Corp."]["party"] == rows["Acme Corporation"]["party"]
    assert rows["Oldname Inc"]["party"] == "NEWNAME INC"
    holding = rows["TOYOTA IP HOLDINGS LLC"]
    assert (holding["party"], holding["group"]) == (holding["name"], "Toyota Motor Corp")
    assert rows["QUIET CAPITAL LP"]["type"] == "lender"


def test_a_users_table_overrules_groups_and_types(owned):
    rows = rows_by(owned, "parties", "name")
    assert rows["Google Inc"]["group"] == rows["WAYMO LLC"]["group"] == "Alphabet"
    assert rows["ZENO LLC"]["type"] == "lender"
    assert not len(owned.table("events").query("SELECT * FROM t WHERE kind = 'sale'"))


def test_a_lapse_is_labelled_on_its_anniversary_and_silence_is_no_payment(owned):
    cut = day("2019-06-01")
    tables = (owned.table(name).read(owned.spark) for name in ("patents", "legal_status"))
    rows = label_lapses(*tables, Timeline(END, END, cut, cut, END), load_settings().label).collect()
    found = {row.patent_id: (row.final_event, row.final_days) for row in rows}
    assert [found[number] for number in "12346"] == [
        (False, 3652),
        (True, 2922),
        (False, 3652),
        (False, 1460),
        (True, 1461),
    ]

"""Chains of title, and names, as they occur in real records."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from patent_spark.licensing.ownership.title import Conveyance, chain_of_title
from patent_spark.records.relations import parties_named
from tests.support import day


def named(names, groups=None):
    return list(parties_named(filter(None, names.split(";")), groups or {}).values())


def follow(face, *records, inventors=""):
    """The patent is granted in 2010. A record is a year, `FROM>TO` and perhaps a kind."""
    chain = [
        Conveyance(kind[0] if kind else "sale", day(f"{year}-06-01"), *map(named, move.split(">")))
        for year, move, *kind in records
    ]
    steps = list(chain_of_title(named(face), named(inventors), day("2010-01-01"), chain))
    return [kind for kind, _ in steps], ";".join(owner.name for owner in steps[-1][1])


@pytest.mark.parametrize(
    ("face", "records", "kinds", "owners"),
    [
        ("Acme Corp.", [(2012, "ACME CORP>ZENO LLC")], ["sale"], "ZENO LLC"),
        ("Acme, LLC", [(2012, "ACME, LLC>ACME, INC.")], ["self_transfer"], "Acme, LLC"),
        ("Acme Inc", [(2012, "ACME INC>ACME IP BV")], ["group_transfer"], "ACME IP BV"),
        (
            "Acme Inc",
            [(2012, "ACME INC>ACME JAPAN KK", "commercial_license")],
            ["group_license"],
            "Acme Inc",
        ),
        (
            "Acme Inc",
            [(2012, "ACME INC>R ROE AS RECEIVER"), (2013, "R ROE AS RECEIVER>ZENO LLC")],
            ["receiver_transfer", "sale"],
            "ZENO LLC",
        ),
        ("Acme Inc", [(2012, "DOE, JANE>ACME INC")], ["employer_assignment"], "Acme Inc"),
        ("Acme Inc;Zeno Ltd", [(2012, "ACME INC>ZENO LTD")], ["sale"], "Zeno Ltd"),
        ("Acme Inc;Zeno Ltd", [(2012, "ACME INC>KAPPA AG")], ["sale"], "KAPPA AG;Zeno Ltd"),
        # Sold before the grant, with the seller or the buyer on the face.
        ("Acme Inc", [(2009, "ACME INC>ZENO LLC")], ["sale"], "ZENO LLC"),
        ("Zeno LLC", [(2009, "ACME INC>ZENO LLC")], ["sale"], "Zeno LLC"),
        (
            "Acme Inc",
            [(2008, "ACME INC>ACME (ABC), LLC"), (2009, "ACME INC>ZENO LLC")],
            ["receiver_transfer", "sale"],
            "ZENO LLC",
        ),
        # A seller records its new name against a patent that it has sold.
        (
            "Labs Nine LLC",
            [(2012, "ACME INC>ZENO LLC"), (2013, "ACME INC>NEWCO LLC", "name_change")],
            ["sale", "name_change"],
            "ZENO LLC",
        ),
        # The older deal is recorded last.
        (
            "Acme Inc",
            [(2014, "ZENO LLC>KAPPA AG"), (2012, "ACME INC>ZENO LLC")],
            ["sale", "sale"],
            "KAPPA AG",
        ),
        (
            "Acme Inc",
            [(2012, "ACME INC>ZENO LLC"), (2013, "ACME INC>ZENO LLC")],
            ["sale", "self_transfer"],
            "ZENO LLC",
        ),
    ],
)
def test_each_records_kind_and_the_owners_today(face, records, kinds, owners):
    assert follow(face, *records) == (kinds, owners)


def test_an_inventor_who_owns_the_patent_can_sell_it():
    sale = (2012, "DOE, JANE>ZENO LLC")
    assert follow("Jane Q. Doe", sale, inventors="Jane Q. Doe") == (["sale"], "ZENO LLC")
    assert follow("Acme Inc", sale, inventors="Jane Q. Doe")[0] == ["employer_assignment"]


FIRMS = st.sampled_from(["ACME INC", "ACME IP BV", "ZENO LLC", "KAPPA AG", "DOE, JANE"])
RECORDS = st.tuples(
    st.integers(2007, 2015),
    st.tuples(FIRMS, FIRMS).map(">".join),
    st.sampled_from(["sale", "name_change", "commercial_license"]),
)


@given(FIRMS, st.lists(RECORDS, min_size=2, max_size=6))
def test_no_later_record_changes_what_an_earlier_one_was(face, records):
    (kinds, owners), (earlier, _) = follow(face, *records), follow(face, *records[:-1])
    assert kinds[:-1] == earlier and owners


@pytest.mark.parametrize(
    ("first", "second", "relation"),
    [
        ("Acme Corp.", "ACME CORPORATION, THE", "same"),
        ("Acme Inc.", "ACME, INC., A DELAWARE CORPORATION", "same"),
        ("AB Volvo", "VOLVO AB", "same"),
        ("Jane Q. Doe", "DOE, JANE", "same"),
        ("J A Woollam Corp", "J A Majors Corp", "none"),
        ("SAS Institute Inc.", "Institute Ltd", "none"),
        ("General Electric Co", "General Motors LLC", "none"),
        ("University of Utah", "University of Ohio", "none"),
        ("Korea Fuel Co", "Korea Zinc Co", "none"),
        ("General Electric Co", "GENERAL ELECTRIC TECHNOLOGY GMBH", "group"),
        ("University of Utah", "UNIVERSITY OF UTAH RESEARCH FOUNDATION", "group"),
        ("International Business Machines Corp", "IBM Canada Ltd", "group"),
    ],
)
def test_what_two_names_tell(first, second, relation):
    a, b = named(f"{first};{second}")
    assert ("same" if a.is_same(b) else "group" if a.is_related(b) else "none") == relation


def test_a_users_groups_have_the_last_word():
    names = "Alphabet Inc;Waymo LLC;Delta Air Inc;Delta Faucet Co"
    groups = dict(zip((party.key for party in named(names)), (1, 1, 2, 3), strict=True))
    alphabet, waymo, airline, faucets = named(names, groups)
    assert alphabet.is_related(waymo) and not airline.is_related(faucets)


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("DOE, JANE", "person"),
        ("ACME, INC.", "company"),
        ("THE REGENTS OF THE UNIVERSITY OF MICHIGAN", "university"),
        ("CITIBANK, N.A., AS COLLATERAL AGENT", "lender"),
        ("US Department of Commerce", "government"),
        ("AGRICULTURE, UNITED STATES OF AMERICA, AS REPRESENTED BY THE SECRETARY", "government"),
    ],
)
def test_the_type_of_a_party(name, kind):
    assert named(name)[0].type == kind

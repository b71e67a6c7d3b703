"""A small workspace in which every right answer can be read off the records."""

from functools import partial
from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pytest
from deltalake import write_deltalake

from patent_spark.answers import Answers
from patent_spark.answers.selection import Selection
from patent_spark.catalogue import records_part
from patent_spark.catalogue.contents import PartProvenance
from patent_spark.catalogue.deals import all_deals
from patent_spark.catalogue.inputs import Inputs
from patent_spark.catalogue.neighbours import Neighbours
from patent_spark.catalogue.scores_part import write_scores
from patent_spark.catalogue.writer import Part, replace_parts
from patent_spark.licensing.features.featuriser import Featuriser, Scaler
from patent_spark.licensing.history.stage import SOURCES
from patent_spark.licensing.labels.events import with_is_event
from patent_spark.licensing.ownership.stage import write_legal_status
from patent_spark.platform.arrays import pack_vectors
from patent_spark.platform.scratch import scratch_space
from patent_spark.platform.workspace import Workspace
from patent_spark.settings import load_settings
from patent_spark.settings.sections import LabelSettings
from tests.support import day, history_of, patent_row, record_row, write_records

ABOUT = {
    "bundle": "champions/none",
    "event": "commercial_license",
    "origin": "grant",
    "as_of": "2020-01-01",
}
ANGLES = {1: 0, 2: 10, 3: 20, 4: 30, 5: 40, 6: 170, 7: 50, 8: None, 9: 5, 10: 60}
SCORES = {1: 0.3, 4: 0.1, 7: 0.2, 8: 0.05}


@pytest.fixture(scope="module")
def answers(spark, tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("market"))
    own = {"assignees": ["Owner Inc.", "Partner Ltd"], "cpc": ["F01N5/02"]}
    patents = [
        patent_row(
            1, title="Heat pumps", application_id="12000001", publication_id="20090000001", **own
        ),
        *(patent_row(n, title=f"A pump, no. {n}", assignees=["Other Co"]) for n in (2, 3, 4, 5, 6)),
        patent_row(
            7, "2015-01-01", title="Valve", assignees=["Citer AG"], cpc=["F02B1/00"], cited=[1, 2]
        ),
        patent_row(8, assignees=["Oldname Inc"]),
        patent_row(9, "2021-01-01", assignees=["Future Inc"], cited=[1]),
        patent_row(10, assignees=["Other Co"]),
        patent_row("D11") | {"key": 10**9 + 11, "patent_type": "design"},
    ]
    records = [
        record_row(2, "2012-03-04", to="TAKER INC") | {"record_id": "500/7"},
        record_row(2, "2013-01-01", to="TAKER, INC."),
        record_row(3, "2012-01-01", to="OLDNAME INC"),
        record_row(8, "2014-01-01", kind="name_change", by="OLDNAME INC", to="NEWNAME INC"),
        record_row(3, "2013-01-01", to="PARTNER LIMITED"),
        record_row(3, "2014-01-01", to="OWNER, INC."),
        record_row(4, "2012-01-01", kind="assignment", to="TAKER INC"),
        record_row(4, "2013-01-01", kind="assignment", to="FIRST CITY BANK"),
        record_row(4, "2014-01-01", kind="assignment", to="QUIET CAPITAL LP"),
        record_row(6, "2012-01-01", kind="security_interest", to="QUIET CAPITAL LP"),
        record_row(4, "2015-01-01", kind="assignment", to="UNITED STATES DEPARTMENT OF ENERGY"),
        record_row(5, "2012-01-01"),
        record_row(None, "2009-01-01", kind="other", application_id="12000001"),
        record_row(99, "2009-02-01", kind="other", publication_id="20090000001"),
        record_row(1, "2011-01-01", kind="other", application_id="12000001"),
        record_row(6, "2013-01-01", to="FAR AWAY INC"),
        record_row(9, "2019-01-01", "2021-06-01", to="NOT YET KNOWN INC"),
    ]
    write_records(workspace, patents, records)
    turns = np.radians([angle or 0 for angle in ANGLES.values()])
    vectors = np.c_[np.cos(turns), np.sin(turns)] * [[a is not None] for a in ANGLES.values()]
    tables = {
        "features": {"patent_id": list(map(str, ANGLES)), "text": pack_vectors(vectors)},
        "scores": {"patent_id": list(map(str, SCORES))}
        | {f"p_{years}y": [p * years / 3 for p in SCORES.values()] for years in (1, 3, 5)}
        | {"percentile": [87.5, 37.5, 62.5, 12.5], "reasons": pa.nulls(4, pa.list_(pa.string()))},
    }
    for name, columns in tables.items():
        write_deltalake(workspace.table(name).path, pa.table(columns))
    write_legal_status(workspace, load_settings(None, [f"label.data_end={ABOUT['as_of']}"]))
    history, plain = history_of(workspace, day(ABOUT["as_of"])), Scaler([0, 0], [0, 0], [1, 1])
    featuriser = Featuriser(True, plain, plain, [], None, None)
    commits = {
        name: workspace.table(name).current() for name in (*SOURCES, "legal_status", *tables)
    }
    with scratch_space(workspace) as scratch:
        inputs = Inputs(workspace, commits, history, scratch)
        scores = partial(write_scores, inputs, featuriser, LabelSettings(), ABOUT["as_of"])
        parts = {"records": partial(records_part.write_records, inputs), "scores": scores}
        replace_parts(
            workspace, [Part(n, PartProvenance(about=ABOUT), w) for n, w in parts.items()]
        )
    return Answers(workspace.root)


def test_comparables_are_the_nearest_licensed_patents_with_their_first_licence(answers):
    first, *others = answers.patent("1")["comparables"]
    assert first == {
        "rank": 1,
        "comparable_id": "2",
        "title": "A pump, no. 2",
        "similarity": pytest.approx(np.cos(np.radians(10)), abs=1e-3),
        "counterparty": "TAKER INC",
        "executed_on": day("2012-03-04"),
        "record_id": "500/7",
    }
    assert [(c["comparable_id"], c["counterparty"]) for c in others] == [
        ("3", "Oldname Inc"),
        ("5", None),
    ]
    assert [c["comparable_id"] for c in answers.patent("2")["comparables"]] == ["3", "5"]
    assert answers.patent("8")["comparables"] == []


def test_a_deal_is_an_event_only_if_the_label_says_so(spark, workspace):
    records = [
        record_row(None, "2012-01-01", application_id="12000001"),
        record_row(2, "2007-01-01", kind="assignment"),  # before filing
        record_row(3, "2009-01-01", kind="assignment"),  # between filing and grant
    ]
    patents = [patent_row(1, application_id="12000001"), patent_row(2), patent_row(3)]
    write_records(workspace, patents, records)
    patents, events, conveyances = (workspace.table(name).read(spark) for name in SOURCES[:3])

    def with_event(**label):
        marked = with_is_event(events, patents, LabelSettings(**label))
        deals = all_deals(marked, conveyances, "2020-01-01")
        return [deal.patent_id for deal in deals.where("is_event").collect()]

    assert with_event() == ["1"]
    assert with_event(match_applications=False) == with_event(event="sale") == []
    assert with_event(event="sale", origin="filing") == ["3"]


def test_candidates_have_evidence_and_are_no_lender_agency_or_owner(answers):
    found = [SimpleNamespace(**candidate) for candidate in answers.patent("1")["candidates"]]
    assert [(c.candidate, c.licensed, c.bought, c.cited) for c in found] == [
        ("TAKER INC", 1, 1, 0),
        ("Citer AG", 0, 0, 2),
        ("NEWNAME INC", 1, 0, 0),
    ]
    squared = np.cos(np.radians([10, 30])) ** 2
    assert [c.strength for c in found[:2]] == pytest.approx(
        [squared.sum(), 1 + squared[0] / 4], abs=5e-3
    )
    assert (found[0].example_id, found[0].example_record_id) == ("2", "500/7")
    assert (found[1].example_act, found[1].example_id, found[1].example_record_id) == (
        "cited",
        "1",
        None,
    )
    assert "TAKER INC" not in [c["candidate"] for c in answers.patent("2")["candidates"]]


@pytest.mark.parametrize("number", ["US 0,000,001 B2", "US 2009/0000001 A1", "12/000,001"])
def test_a_patent_is_found_by_any_of_its_numbers(answers, number):
    found = answers.patent(number)
    assert (found["patent_id"], found["p_3y"], found["percentile"]) == ("1", 0.3, 87.5)


def test_a_patent_lists_each_of_its_records_once_whichever_number_named_it(answers):
    executed = [str(record["executed_on"]) for record in answers.patent("1")["conveyances"]]
    assert executed == ["2009-01-01", "2009-02-01", "2011-01-01"]


def test_a_patent_with_no_score_says_why(answers):
    assert [answers.patent(number)["no_score"] for number in ("1", "2", "10", "D11")] == [
        None,
        "it already has a recorded commercial licence",
        "it is not scored yet, since it is newer than these scores",
        "it is not a utility patent",
    ]
    assert answers.patent("12000001") is None and answers.patent("nonsense") is None


def test_lookups_give_the_best_first(answers):
    patents = answers.patents
    assert list(patents.titled('PUMP" OR', 3)) == list(patents.titled("'; --", 3)) == []
    assert list(patents.titled("PUMP", 3)) == [1, 4, 2]
    for selection, wanted in (
        (Selection(cpc="f0"), [1, 7]),
        (Selection(cpc="F", granted_from=2011), [7]),
        (Selection(owner="Newname, Inc."), [8]),
        (Selection(owner="?"), []),
        (Selection(min_percentile=50), [1, 7]),
        (Selection(words="pumps", among=np.array([2, 4, 7])), [4, 2]),
    ):
        assert (list(patents.first(selection, 9)), patents.count(selection)) == (
            wanted,
            len(wanted),
        )


@pytest.mark.parametrize("clustering", [0, 0.5, 3])
def test_the_index_finds_what_an_exact_search_does(clustering):
    rng = np.random.default_rng(0)
    centres = clustering * rng.normal(size=(50, 32))
    vectors = rng.normal(size=(20_400, 32)) + centres[rng.integers(0, 50, 20_400)]
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    pool, trials, queries = np.split(vectors.astype(np.float32), [20_000, 20_200])
    index = Neighbours.build(np.arange(20_000), pool, trials)
    found = index.nearest(queries, np.full(200, -1), 10)[1].reshape(200, 10)
    exact = np.argsort(-queries @ pool.T)[:, :10]
    assert np.mean([np.isin(*pair) for pair in zip(exact, found, strict=True)]) >= 0.95

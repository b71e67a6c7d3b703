"""The JSON twins, against what pandas and SciPy make of the Delta tables."""

import itertools
import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from patent_spark.answers import Answers
from patent_spark.answers.selection import Selection
from patent_spark.explorer import replies
from patent_spark.patentability.predictor import Predictor
from tests.explorer.helpers import ABSTRACT, APPLICATION, CLAIMS, PARTY, PATENT, frame

TWINS = {
    "": replies.Home,
    "/search?q=kegane": replies.Search,
    f"/search?q={PATENT}": replies.Search,
    "/search?q=gadget": replies.Search,
    f"/patents/{PATENT}": replies.Patent,
    "/shortlist?order=ascending": replies.Shortlist,
    f"/applications/{APPLICATION}": replies.Application,
    "/groups?a_class=H&b_applicant=kegane": replies.Groups,
    "/groups?score=patentability&a_class=G": replies.Groups,
    "/firms": replies.Parties,
    "/examiners": replies.Parties,
    "/draft": replies.Draft,
}


@pytest.fixture(scope="module")
def patents(server, explored):
    rows = frame(explored, "patents").merge(frame(explored, "scores"), "left", "patent_id")
    return rows.assign(
        subclass=rows.cpc.str[0].str[:4].fillna(""),
        year=pd.to_datetime(rows.grant_date).dt.year,
        percentile=100 * (rows.p_3y.rank() - 0.5) / rows.p_3y.count(),
    )


@pytest.fixture(scope="module")
def applications(server, explored):
    scores = frame(explored, "patentability").pivot(index="application_id", columns="model")
    rows = frame(explored, "applications").join(scores.score, "application_id")
    return rows.assign(year=pd.to_datetime(rows.filing_date).dt.year)


def test_every_twin_has_the_shape_that_openapi_gives_it(server):
    described = server.json("/openapi.json")["paths"]
    for address, shape in TWINS.items():
        reply = server.http.get(f"/api{address}")
        assert shape.model_validate_json(reply.content).simulated
        path = re.sub(r"\d+$", "{number}", reply.url.path)
        answer = described[path]["get"]["responses"]["200"]["content"]["application/json"]
        assert answer["schema"]["$ref"].endswith(f"/{shape.__name__}")
    assert "/api/shortlist.{kind}" in described
    assert all(path.startswith("/api") for path in described)


def test_a_new_champion_and_new_applications_appear_without_a_restart(server, earlier, explored):
    before, now = earlier["home"], server.json("")
    assert (before["licensing"]["model_version"], before["patentability"]) == (1, None)
    assert earlier["firms"].status_code == 404
    assert len(earlier["draft"]["notes"]) == 2
    assert (now["licensing"]["model_version"], now["licensing"]["model"]) == (2, "cox")
    assert now["tables"]["patents"]["rows"] == before["tables"]["patents"]["rows"] + 1
    metrics = json.loads((explored.root / "reports/patentability/metrics.json").read_text())
    assert now["patentability"]["quality"] == metrics["summary"]

    upload = server.json("/shortlist", upload=earlier["upload"]["filters"]["upload"])
    assert (earlier["upload"]["count"], upload["count"]) == (1, 2)
    replies.Shortlist.model_validate(earlier["upload"])


def test_a_study_that_gave_no_scores_is_not_taken_for_the_champion(server, earlier):
    homes = (earlier["home"], earlier["before_promotion"], server.json(""))
    assert [home["licensing"]["quality_is_of_these_scores"] for home in homes] == [
        True,
        False,
        True,
    ]


def test_a_patent_has_the_figures_of_the_tables(server, patents):
    for row in patents.dropna(subset="p_3y").sample(10, random_state=0).itertuples():
        found = server.json(f"/patents/US-{row.patent_id}-B2")
        peers = patents[patents.subclass == row.subclass]
        for name in ("p_1y", "p_3y", "p_5y", "percentile"):
            assert found[name] == pytest.approx(getattr(row, name))
        assert found["subclass_mean"]["p_3y"] == pytest.approx(peers.p_3y.mean())


def test_selections_in_every_order_are_those_that_pandas_makes(patents, explored):
    answers, word = Answers(explored).patents, patents.title.str.split().str[1].mode()[0]
    owners = pd.DataFrame(answers.listed(answers.find(patents.patent_id.tolist()))).owner
    cases = {
        Selection(): patents.year > 0,
        Selection(cpc="g"): patents.subclass.str.startswith("G"),
        Selection(granted_from=2005, granted_until=2012): patents.year.between(2005, 2012),
        Selection(min_percentile=72.5): patents.percentile >= 72.5,
        Selection(min_percentile=100): patents.year < 0,
        Selection(words=word.upper()): patents.title.str.contains(rf"\b{word}\b", case=False),
        Selection(owners.mode()[0].upper(), granted_from=2008): (owners == owners.mode()[0])
        & (patents.year >= 2008),
        Selection(owner="Nobody at all"): patents.year < 0,
    }
    numbers = patents.patent_id.str.extract(r"(\D*)(\d+)")
    table = patents.assign(patent_id=numbers[1].astype(int) + 10**9 * (numbers[0] != ""))
    table.index = answers.find(patents.patent_id.tolist())
    orders = itertools.product(("p_1y", "p_3y", "grant_date", "patent_id"), (True, False), (3, 900))
    for (selection, wanted), (by, descending, count) in itertools.product(cases.items(), orders):
        first = table.loc[answers.first(selection, count, by, descending)]
        expected = table[wanted.to_numpy()].sort_values(by, ascending=not descending)
        assert answers.count(selection) == len(expected)
        assert first.index.is_unique and first.index.isin(expected.index).all()
        pd.testing.assert_series_equal(first[by], expected[by][:count], check_index=False)


def check_comparison(reply, first, second):
    for group, scores in zip(reply["groups"], (first, second), strict=True):
        assert (group["count"], group["mean"]) == (len(scores), pytest.approx(scores.mean()))
        interval = stats.ttest_1samp(scores, 0).confidence_interval()
        assert group["interval"] == pytest.approx(list(interval), rel=1e-5)
        bins = pd.cut(scores, [-1, *reply["edges"][1:-1], 2], right=False)
        assert group["shares"] == pytest.approx(list(bins.value_counts(True, sort=False)))
    welch = stats.ttest_ind(first, second, equal_var=False).confidence_interval()
    assert reply["difference_interval"] == pytest.approx(list(welch), rel=1e-4)


def test_groups_of_patents(server, patents):
    scored = patents.dropna(subset="p_3y")
    first = scored[scored.subclass.str.startswith("H") & (scored.year >= 2012)]
    reply = server.json("/groups", a_class="H", a_from=2012, b_until=2011)
    check_comparison(reply, first.p_3y, scored.p_3y[scored.year <= 2011])


def test_groups_of_applications(server, applications):
    firm = applications.firm.mode()[0]
    in_g = applications.ipc.map(lambda codes: any(code[0] == "G" for code in codes or ()))
    sets = {"a_firm": firm.upper(), "b_class": "g", "b_from": 2009, "b_until": 2018}
    reply = server.json("/groups", score="patentability", model="m05", **sets)
    second = applications[in_g & applications.year.between(2009, 2018)]
    check_comparison(reply, applications.m05[applications.firm == firm], second.m05)


@pytest.mark.parametrize(("role", "model"), [("firm", "m01"), ("examiner", "best")])
def test_firms_and_examiners(server, applications, role, model):
    decided = applications.dropna(subset="label").astype({"label": bool})
    rows = server.json(f"/{role}s", sort="above", min_count=2)["rows"]
    assert {row["name"] for row in rows} == set(decided[role].dropna()) - {PARTY}
    margins = []
    for row in rows:
        own = decided[decided[role] == row["name"]]
        low, high = stats.binomtest(own.label.sum(), len(own)).proportion_ci(method="wilson")
        predicted = own[model].mean()
        assert (row["grant_ratio_low"], row["grant_ratio_high"]) == pytest.approx((low, high))
        assert row["predicted_ratio"] == pytest.approx(predicted)
        assert row["granted_score"] == pytest.approx(own[model][own.label].mean())
        assert (row["verdict"] == "in_line") == (low <= predicted <= high)
        margins.append(low - predicted)
    assert margins == sorted(margins, reverse=True)


def test_the_histograms_of_an_application_count_decided_applications(server, explored):
    features = frame(explored, "application_features")
    reply = server.json(f"/applications/{APPLICATION}")
    assert (reply["features"]["claim_count"], reply["features"]["independent_claim_count"]) == (
        5,
        2,
    )
    for name, histogram in reply["histograms"].items():
        for outcome, label in (("granted", True), ("rejected", False)):
            values = features[name][features.label == label].dropna()
            counts = np.bincount(
                np.digitize(values, histogram["edges"][1:-1]), minlength=len(histogram["edges"]) - 1
            )
            assert histogram[outcome]["shares"] == pytest.approx(list(counts / len(values)))


def test_a_draft_gets_what_the_models_give_its_text(server, explored):
    draft = {"title": "A valve", "abstract": ABSTRACT, "claims": CLAIMS, "ipc": "h04l 9/08"}
    reply = server.http.post("/api/draft", json=draft).json()
    replies.Draft.model_validate(reply)
    grant = Predictor.of(explored).scores(pd.DataFrame([draft])).iloc[0]
    patent = pd.DataFrame([{"abstract": ABSTRACT, "cpc": ["H04L9/08"], "claim_count": 5}])
    assert reply["patentability"]["scores"] == pytest.approx(dict(grant))
    assert reply["licensing"]["p_3y"] == pytest.approx(
        Answers(explored).inventions(patent)[0]["p_3y"]
    )

    japanese = server.http.post("/api/draft", json={"abstract": "排気を熱交換器に導く弁。"}).json()
    assert japanese["licensing"] is None
    assert "saw no Japanese text" in japanese["notes"][0]

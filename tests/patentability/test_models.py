from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from deltalake import write_deltalake
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse, stats
from scipy.special import expit, logit
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import normalize

from patent_spark.errors import UserError
from patent_spark.patentability.groups import group_table
from patent_spark.patentability.inputs import Columns
from patent_spark.patentability.models import load_model, save_model
from patent_spark.platform.tables import Table
from patent_spark.settings.patentability import PatentabilitySettings
from patent_spark.settings.sections import SimulateSettings
from patent_spark.simulation.applications import write_applications
from tests.patentability.helpers import random_frame, sample_of
from training.metrics.auc import auc
from training.patentability.best import fit_best
from training.patentability.folds import GROUPED, LATER, RANDOM, plan_cohort
from training.patentability.input_fitting import fit_grant_rate, fit_tfidf
from training.patentability.logistic import fit_logistic
from training.patentability.paper import fit_paper_models

SEEDS = st.integers(0, 10**6)


def all_models(sample, granted):
    models = fit_paper_models(sample, granted, PatentabilitySettings())
    return models | {"best": fit_best(sample, granted, sample.days + 700)}


@settings(max_examples=20)
@given(SEEDS, st.sampled_from([0.1, 1.0, 30.0]))
def test_the_regression_is_scikit_learns(seed, penalty):
    rng = np.random.default_rng(seed)
    dense, words = rng.normal(size=(200, 3)), sparse.csr_array(rng.poisson(1, (200, 15)) * 0.3)
    granted = rng.random(200) < expit(dense[:, 0])
    blocks = [Columns(dense), Columns(words, words.mean(axis=0))]
    _, weights = fit_logistic(blocks, granted, [penalty] * 2)
    oracle = LogisticRegression(C=1 / penalty, tol=1e-9, max_iter=1000)
    oracle.fit(np.hstack([dense, words.toarray()]), granted)
    np.testing.assert_allclose(np.concatenate(weights), oracle.coef_[0], atol=5e-3)


def test_tfidf_is_the_papers_formula_on_the_training_rows_commonest_words():
    frame = random_frame(80)
    sample = sample_of(frame)
    tfidf, _ = fit_tfidf(sample.take(np.arange(50)), 8, damped=False)
    counter = CountVectorizer().fit(frame.title)
    counts = pd.DataFrame(
        counter.transform(frame.title).toarray(), columns=counter.get_feature_names_out()
    )
    documents = (counts[:50] > 0).sum().sort_values(ascending=False, kind="stable")[:8]
    assert tfidf.words.tolist() == documents.index.tolist()
    expected = normalize(counts[documents.index] * np.log(50 / documents))
    np.testing.assert_allclose(tfidf.columns(sample).values.toarray(), expected, atol=1e-6)


def test_m05_averages_the_models_of_an_applications_subclasses():
    frame = random_frame(400)
    frame.loc[:9, "ipc"] = ["C07D1/00; A01B1/00"] * 5 + [None] * 5
    sample, granted = sample_of(frame), np.random.default_rng(0).random(400) < 0.6
    models = fit_paper_models(sample, granted, PatentabilitySettings())
    values = models["m01"].inputs[0].columns(sample).values
    own = dict.fromkeys(["C07D", "none"], models["m01"].scores(sample))  # too few for a model
    for name in ("A01B", "G06F", "H04L"):
        rows = frame.ipc.str.contains(name, na=False)
        oracle = LogisticRegression(tol=1e-9).fit(values[rows], granted[rows])
        own[name] = oracle.predict_proba(values)[:, 1]
    expected = [
        np.mean([own[code[:4]][row] for code in codes.split("; ")])
        for row, codes in enumerate(frame.ipc.fillna("none"))
    ]
    np.testing.assert_allclose(models["m05"].scores(sample), expected, atol=2e-3)


@settings(max_examples=15)
@given(SEEDS)
def test_a_grant_rate_counts_only_what_was_decided_before_the_filing(seed):
    frame, rng = random_frame(60, seed), np.random.default_rng(seed)
    sample, granted = sample_of(frame), rng.random(60) < 0.6
    known_on = sample.days + rng.integers(1, 1500, 60)
    lifts = fit_grant_rate(sample, "applicants", granted, known_on).lifts(sample)[:, 0]
    for row, name in enumerate(frame.applicant):
        known = (known_on < sample.days[row]) & frame.applicant.notna().to_numpy()
        usual = (granted[known].sum() + 1) / (known.sum() + 2)
        own = granted[known & (frame.applicant == name).to_numpy()]
        rate = (own.sum() + 20 * usual) / (len(own) + 20)
        assert lifts[row] == pytest.approx(logit(rate) - logit(usual), abs=1e-9)


def test_no_model_learns_from_a_field_being_filled():
    frame, granted = random_frame(600), np.arange(600) % 2 == 0
    frame["inventor_count"] = frame.inventor_count.where(granted)
    frame["firm"] = np.where(granted, "Late LLP", None)
    sample = sample_of(frame)
    for model in all_models(sample.take(np.arange(300)), granted[:300]).values():
        assert roc_auc_score(granted[300:], model.scores(sample)[300:]) < 0.6


def test_models_come_back_from_their_files(tmp_path):
    sample, granted = sample_of(random_frame(200)), np.arange(200) % 3 > 0
    for model in all_models(sample, granted).values():
        save_model(model, tmp_path / "model.npz")
        assert (load_model(tmp_path / "model.npz").scores(sample) == model.scores(sample)).all()


def held_out_aucs(tmp_path, **options):
    write_applications(tmp_path / "a.parquet", SimulateSettings(applications=2000, **options))
    frame = pd.read_parquet(tmp_path / "a.parquet").sort_values("decision_date")
    sample = sample_of(frame, parse=options["effects"] == ("syntactic",))
    granted, rows = (frame.outcome == "granted").to_numpy(), np.arange(frame.decision_date.count())
    granted, sample = granted[rows], sample.take(rows)
    models = all_models(sample.take(rows[::2]), granted[::2])
    return {n: roc_auc_score(granted[1::2], m.scores(sample)[1::2]) for n, m in models.items()}


@pytest.mark.parametrize(
    ("effect", "model"),
    [
        ("structural", "structural"),
        ("tfidf", "tfidf"),
        ("syntactic", "m01"),
        ("word_age", "word_age"),
        ("parties", "best"),
    ],
)
def test_the_matching_model_finds_a_planted_effect(tmp_path, effect, model):
    found = held_out_aucs(tmp_path, effects=(effect,))
    assert found[model] > 0.6
    assert effect == "structural" or found["structural"] < 0.55


def test_best_wins_where_there_are_several_effects(tmp_path):
    found = held_out_aucs(tmp_path, effects=("structural", "tfidf", "parties"))
    assert max(found, key=found.get) == "best"


def test_shuffled_outcomes_give_chance(tmp_path):
    found = held_out_aucs(
        tmp_path, effects=("structural", "tfidf", "parties"), shuffle_outcomes=True
    )
    assert list(found.values()) == pytest.approx([0.5] * 6, abs=0.05)


@given(SEEDS)
def test_auc_is_scikit_learns_with_delongs_interval(seed):
    rng = np.random.default_rng(seed)
    positive = np.r_[[True, True, False, False], rng.random(56) < 0.6]
    scores, folds = (rng.normal(size=60) + positive).round(1), np.arange(60) % 2
    each = [roc_auc_score(positive[folds == n], scores[folds == n]) for n in (0, 1)]
    assert auc(scores, positive, folds).value == pytest.approx(np.mean(each))
    wins = (np.sign(scores[positive][:, None] - scores[~positive]) + 1) / 2
    error = np.sqrt(sum(wins.mean(axis=a).var() / wins.shape[1 - a] for a in (0, 1)))
    expected = stats.norm.interval(0.95, wins.mean(), error)
    assert auc(scores, positive, 0 * folds).interval() == pytest.approx(expected, abs=1e-6)
    # A copy of each row adds no evidence, if it is known to be one.
    twice = auc(np.tile(scores, 2), np.tile(positive, 2), np.zeros(120))
    assert twice.interval(np.arange(120) % 60) == pytest.approx(expected, abs=1e-6)


def test_the_table_by_firm():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"firm": ["A"] * 30 + ["B", None], "label": np.arange(32) % 3 == 0})
    rows["score"] = rng.random(32)
    large, small = group_table(rows, "firm").to_dict("records")
    wilson = stats.binomtest(10, 30).proportion_ci(method="wilson")
    assert (large["grant_ratio_low"], large["grant_ratio_high"]) == pytest.approx(tuple(wilson))
    student = stats.ttest_1samp(rows.score[:30:3], 0).confidence_interval()
    assert (large["granted_score_low"], large["granted_score_high"]) == pytest.approx(
        tuple(student)
    )
    assert large["predicted_ratio"] == pytest.approx(rows.score[:30].mean())
    assert (small["name"], small["count"], np.isnan(small["rejected_score"])) == ("B", 1, True)


def cohort_of(tmp_path, frame, **options):
    columns = {"key": np.arange(len(frame)), "label": np.arange(len(frame)) % 3 > 0}
    days = pa.array(frame.filing_date).cast(pa.date32())
    columns |= {"filing_date": days, "decided_on": days, "applicant": frame.applicant.tolist()}
    write_deltalake(tmp_path, pa.table(columns), mode="overwrite")
    return plan_cohort(Table(tmp_path), None, PatentabilitySettings(**options))


def test_folds_keep_applicants_and_years_apart(tmp_path):
    frame = random_frame(300)
    frame["applicant"] = [f"Firm {n % 20}{', Inc.' * (n % 3 == 0)}" for n in range(300)]
    cohort = cohort_of(tmp_path, frame)
    assert len(set(zip(np.arange(300) % 20, cohort.folds[GROUPED], strict=True))) == 20
    assert cohort.test_from == date(2013, 1, 1)
    assert ((cohort.folds[LATER] == 0) == (frame.filing_date >= "2013")).all()
    assert np.bincount(cohort.folds[RANDOM][cohort.granted]).tolist() == [20] * 10
    assert len(cohort_of(tmp_path, frame, max_rows=100).keys) == 100
    assert list(cohort_of(tmp_path, frame.assign(applicant="Acme")).folds) == [LATER, RANDOM]
    with pytest.raises(UserError, match="test_from=2030-01-01"):
        cohort_of(tmp_path, frame, test_from="2030-01-01")
    with pytest.raises(UserError, match="Only 12 granted and 6 rejected"):
        cohort_of(tmp_path, frame[:18])

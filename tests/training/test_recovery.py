from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch

from patent_spark.errors import one_line
from patent_spark.licensing.findings import conclusion
from patent_spark.platform.provenance import Provenance
from patent_spark.settings import load_settings
from patent_spark.settings.sections import EvaluateSettings
from tests.support import feature_rows, fitting_on, write_features
from training.licensing.cohort import Cohort
from training.licensing.context import TrainingContext
from training.licensing.evaluation import evaluate
from training.licensing.worker import fit_model
from training.lifecycle.retraining.contest import decide
from training.lifecycle.retraining.drift import stability_index


@pytest.mark.parametrize(("name", "cut_at"), [("cure", ("cure", 3)), ("dnn", ("dnn_3y", 2))])
def test_training_resumes_to_the_very_same_weights(tmp_path, name, cut_at):
    table = write_features(
        tmp_path / "f", feature_rows(800, "train"), feature_rows(300, "validation", 1)
    )
    plain = fitting_on(table, "train.max_epochs=5", "checkpoint.seconds=0")
    unbroken = fit_model(plain, name)

    class Interrupted(TrainingContext):
        def note(self, part, step, **metrics):
            if (part, step) == cut_at:
                raise KeyboardInterrupt
            super().note(part, step, **metrics)

    given = (plain.settings, plain.shape, plain.process_group, plain.train, plain.validation)
    with pytest.raises(KeyboardInterrupt):
        fit_model(Interrupted(*given, checkpoints=tmp_path), name)
    rerun = replace(plain, checkpoints=tmp_path, history=[])
    trained = []
    object.__setattr__(
        rerun,
        "note",
        lambda *at, **metrics: (trained.append(at), TrainingContext.note(rerun, *at, **metrics)),
    )
    resumed = fit_model(rerun, name)

    assert trained[0] == cut_at and resumed.curve == unbroken.curve
    for ours, expected in zip(resumed.networks, unbroken.networks, strict=True):
        torch.testing.assert_close(ours.state_dict(), expected.state_dict(), atol=0, rtol=0)


@pytest.mark.parametrize(
    ("challenger", "champion", "promoted", "reason"),
    [
        ("true", "blurred", True, "No worse"),
        ("true", "true", True, "No worse"),
        ("blurred", "true", False, "Worse than"),
        ("doubled", "blurred", False, "Not calibrated"),
        ("doubled", None, False, "Not calibrated"),
    ],
)
def test_the_contest(challenger, champion, promoted, reason):
    rng, count = np.random.default_rng(0), 20_000
    hazard = 2e-5 * rng.lognormal(0, 1, count)
    waited = rng.exponential(1 / hazard)
    cohort = Cohort(
        waited < 2000,
        np.minimum(waited, 2000).astype(int),
        np.zeros(count),
        np.arange(count) // 4,
        np.ones(count),
        {},
    )
    hazards = {
        "true": hazard,
        "blurred": np.sqrt(hazard * rng.permutation(hazard)) * 1.28,
        "doubled": 2 * hazard,
    }
    named = {"challenger": challenger} | ({"champion": champion} if champion else {})
    models = {
        role: 1 - np.exp(-np.outer([365, 1095, 1825], hazards[kind]))
        for role, kind in named.items()
    }
    verdict = decide(cohort, models, load_settings(None, ["evaluate.resamples=100"]))
    assert verdict.promote == promoted and reason in " ".join(verdict.reasons)


@pytest.mark.parametrize("informed", [True, False])
def test_the_conclusion_warns_of_a_model_that_does_not_beat_chance(informed):
    rng, count = np.random.default_rng(1), 3000
    hazard = 5e-5 * rng.lognormal(0, 1, count)
    waited, ones = rng.exponential(1 / hazard), np.ones(count)
    days = np.minimum(waited, 2000).astype(int)
    cohort = Cohort(waited < 2000, days, ones, np.arange(count), ones, {})
    chances = 1 - np.exp(-np.outer([365, 1095, 1825], hazard if informed else hazard[::-1]))
    metrics = evaluate(cohort, {"cox": chances}, EvaluateSettings(resamples=200))
    sentences = conclusion(metrics | {"best_model": "cox", "event": "sale", "origin": "grant"})
    assert ("do not rely on it" in " ".join(sentences)) != informed


def test_the_stability_index_follows_its_formula():
    before, after = np.repeat(["a", "b"], [5000, 5000]), np.repeat(["a", "b"], [8000, 2000])
    expected = 0.3 * np.log(0.8 / 0.5) - 0.3 * np.log(0.2 / 0.5)
    assert stability_index(before, after, categories=True) == pytest.approx(expected, abs=1e-3)
    assert stability_index(*np.random.default_rng(0).normal(size=(2, 20_000))) < 0.01


def test_a_java_failure_is_told_by_its_innermost_cause():
    trace = "An error occurred.\n: org.apache.spark.SparkException: Aborted\n\tat X\n"
    trace += "Caused by: java.io.IOException: No space left on device\n\tat Y"
    assert one_line(RuntimeError(trace)) == "java.io.IOException: No space left on device"


def test_a_reader_during_a_write_sees_a_whole_version(spark, workspace):
    table, seen = workspace.table("scores"), set()

    def write(version):
        table.overwrite(
            spark.range(0, 50_000, numPartitions=6).selectExpr(f"{version} AS v"), Provenance()
        )

    write(0)
    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(lambda: [write(version) for version in (1, 2)])
        while not writing.done():
            counts = table.query("SELECT v, count(*) FROM t GROUP BY v")
            seen.add(tuple(counts[1].to_pylist()))
        writing.result()
    assert seen == {(50_000,)}

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
import torch

from patent_spark.licensing.history.landmarks import AGE_BANDS
from patent_spark.licensing.history.layout import FEATURES
from patent_spark.licensing.history.store import NEVER
from patent_spark.licensing.models.curves import Intervals
from patent_spark.licensing.models.fitted import FittedModel
from patent_spark.licensing.models.hazards import BoostedHazards
from patent_spark.licensing.models.inputs import Inputs
from patent_spark.licensing.term import Window
from patent_spark.platform.arrays import pack_vectors
from tests.support import SHAPE, feature_rows, fitting_on, labels, write_features
from training.distributed.launch import Workers
from training.licensing.drift_correction import level_of
from training.licensing.models.deephit import SpellLikelihood
from training.licensing.spells import at_landmarks
from training.licensing.worker import TrainingTask

AGES = np.array([0, 400, 1100, 2000, 3300, 5000])
RATE, DECAY_DAYS = 1e-4, 2000


def ratio(rows, appetite):
    """Of hazards: an appetite above 0.5 triples it, which no linear model can say."""
    numbers = rows["numbers"].combine_chunks().flatten().to_numpy().reshape(-1, 2)
    return np.exp(0.6 * numbers[:, 0]) * np.where(appetite > 0.5, 3, 1)


def history_at(appetite, ages):
    history = np.zeros((len(appetite), len(ages), len(FEATURES)), np.float16)
    history[:, :, 0], history[:, :, FEATURES.index("age")] = appetite[:, None], ages / 365
    history[:, :, FEATURES.index("inventors")] = np.nan
    return history


def with_landmarks(rows, appetite, duration, event, rivals):
    ages = np.where((duration[:, None] > AGES) | (AGES == 0), AGES, -1)
    later = np.where(rivals[:, None] > AGES[:, None], rivals[:, None], NEVER)
    days = np.concatenate([ages[:, :, None], later], axis=2).reshape(len(rows), -1)
    columns = {
        "event": event,
        "duration_days": duration.astype(np.int32),
        "shuffle_key": np.sort(np.random.default_rng(0).integers(0, 2**32, len(rows))),
        "history": pack_vectors(history_at(appetite, AGES).reshape(len(rows), -1)),
        "landmark_days": pa.array(days.tolist(), pa.list_(pa.int32())),
    }
    return pa.table({name: rows[name] for name in rows.column_names} | columns)


def simulated(count, split, seed):
    rng, rows = np.random.default_rng(seed), feature_rows(count, split, seed + 10)
    appetite = rng.normal(size=count)
    used = rng.exponential(size=count) / (RATE * DECAY_DAYS * ratio(rows, appetite))
    waited = np.ceil(-DECAY_DAYS * np.log(np.maximum(1 - used, 1e-9)))
    follow_up = rng.integers(500, 6000, count)
    rivals = rng.exponential(4000, (count, 2)).astype(int)
    return with_landmarks(
        rows, appetite, np.minimum(waited, follow_up), waited <= follow_up, rivals
    )


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    rows = simulated(8000, "train", 0), simulated(2000, "validation", 1)
    return write_features(tmp_path_factory.mktemp("f"), *rows)


def test_spells_by_hand():
    rows = with_landmarks(
        feature_rows(2, "train"),
        np.zeros(2),
        np.array([800, 0]),
        np.ones(2, bool),
        np.array([[500, 900], [5, 5]]),
    )
    inputs, spells = at_landmarks(rows, SHAPE, labels([True, True], [800, 0]))
    assert spells.patent.tolist() == [0, 0, 1] and len(inputs) == 3
    assert (365 * spells.years).round().tolist() == [
        [[365, 435, 0], [365, 135, 0], [365, 435, 0]],
        [[365, 35, 0], [100, 0, 0], [365, 35, 0]],
        [[1, 0, 0], [0, 0, 0], [0, 0, 0]],
    ]
    assert np.argwhere(spells.events).tolist() == [
        [0, 0, 1],
        [0, 1, 1],
        [1, 0, 1],
        [1, 1, 0],
        [2, 0, 0],
    ]
    # With yearly rates of 2, the first row's own risk has density 2 exp(-2 * 800 / 365).
    first = spells._make(values[:1] for values in spells)
    loss, _ = SpellLikelihood(np.eye(3)[0], 1)(torch.full((1, 9), np.log(2)), first)
    assert loss.item() == pytest.approx(2 * 800 / 365 - np.log(2))


def test_rates_that_swell_over_the_years_rank_patents_but_do_not_raise_the_level(tmp_path):
    network, day = BoostedHazards(SHAPE), np.arange(40_000) // 10
    network.linear.coefficients[SHAPE.numbers] = 1  # of the first rate
    network.limits[0], network.limits[1], network.baseline[:] = -9, 9, -7
    rows, noise = feature_rows(len(day), "test"), np.random.default_rng(0).normal(0, 0.3, len(day))

    def newcomers(swelling):
        history = history_at(noise + swelling, np.zeros(1))[:, 0].copy()
        return replace(Inputs.from_arrow(rows, SHAPE, history), day=day)

    plain, inputs = (
        FittedModel(SHAPE, [network], Intervals.between_horizons()),
        newcomers(day / 8e3),
    )
    replace(plain, level=level_of(plain, inputs)).save(tmp_path)
    before, after = (m.predict(inputs)["p_3y"] for m in (plain, FittedModel.load(tmp_path)))
    early, late = day // 1000 == 1, day // 1000 == 3
    assert before[late].mean() / before[early].mean() == pytest.approx(np.exp(0.25), rel=0.02)
    assert after[late].mean() / after[early].mean() == pytest.approx(1, rel=0.02)
    assert (np.argsort(before[day == 99]) == np.argsort(after[day == 99])).all()
    # What comes after a day changes the level up to that day by no more than a constant.
    one, other = (level_of(plain, newcomers(s)).on(day) for s in (0, 1.0 * (day > 2200)))
    assert np.ptp((one - other)[day <= 2200]) < 1e-9 and np.ptp(one - other) > 0.9


def test_interval_rates_add_up_and_the_last_goes_on():
    outputs, days = np.log([[0.1, 0.2, 0.4]] * 5), np.array([-1, 365, 730, 1825, 2190])
    hazards = -Intervals.between_horizons().log_survival(outputs, days)
    assert hazards == pytest.approx([0, 0.1, 0.3, 1.3, 1.7])


def window(age, last_day):
    """Of 3,000 patents that pay no fees."""
    return Window(np.full(3000, age), np.full(3000, last_day), None, None, None)


@pytest.mark.parametrize(("name", "workers"), [("deephit", 1), ("boosted", 2)])
def test_the_true_probabilities_are_recovered_at_every_age(spark, workspace, table, name, workers):
    context, folder = fitting_on(table, "train.max_epochs=15"), workspace.root / name
    files = (context.train.files, context.validation.files)
    task = TrainingTask(context.settings, SHAPE, *files, {name: folder})
    task.run(Workers(workspace, "horovod", workers), lambda: table.read(spark))
    model = FittedModel.load(folder).to(context.device)
    fresh, appetite = feature_rows(3000, "test", 5), np.random.default_rng(6).normal(size=3000)
    for age in AGES[: len(AGE_BANDS) - 2]:
        inputs = Inputs.from_arrow(fresh, SHAPE, history_at(appetite, np.array([age]))[:, 0].copy())
        chances = model.predict(inputs, window(age, 7000))
        for years in (1, 3, 5):
            passing = np.exp(-age / DECAY_DAYS) * -np.expm1(-365 * years / DECAY_DAYS)
            true = -np.expm1(-RATE * DECAY_DAYS * ratio(fresh, appetite) * passing)
            assert 0.8 < chances[f"p_{years}y"].mean() / true.mean() < 1.25
            assert np.corrcoef(chances[f"p_{years}y"], true)[0, 1] > 0.88
    # Nothing counts after the term's end.
    ending = model.predict(inputs, window(age, age + 365))
    assert ending["p_5y"] == pytest.approx(chances["p_1y"])

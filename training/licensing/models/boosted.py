"""Gradient-boosted discrete-time hazards, by XGBoost on Spark.

Trees make little of hundreds of dense text values, so they start from a linear Cox model of all
the inputs, and learn what it misses in the counts, the history and the interval.
"""

import logging
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import torch
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from xgboost.spark import SparkXGBRegressor

from patent_spark.licensing.features.featuriser import InputShape
from patent_spark.licensing.models.fitted import FittedModel, Level
from patent_spark.licensing.models.hazards import BoostedHazards
from patent_spark.platform.console import step
from training.licensing.data import Batch, Labels, Reading, labels_of
from training.licensing.fitting import Fitting
from training.licensing.models.cox import fit_on_sample
from training.licensing.spells import (
    WITH_HISTORY,
    at_landmarks,
    at_origin,
    calibrated,
    fit_baseline,
    fit_scales,
)

ON_SPARK = LOOKS_BACK = True
# Validation patents are all young, so one training patent in so many joins them in stopping.
HELD_OUT = 6
CELLS = "features array<float>, label float, weight float, margin float, held_out boolean"

for name in ("XGBoost-PySpark", "SparkXGBRegressor"):
    logging.getLogger(name).setLevel(logging.ERROR)


def fit(fitting: Fitting) -> FittedModel:
    network = BoostedHazards(fitting.shape)
    fit_scales(fitting, network)

    def widened(rows: pa.Table, shape: InputShape, labels: Labels) -> Batch:
        return Batch(network.widened(at_origin(rows, shape, labels).inputs), labels)

    start = fitting.read_as(Reading(WITH_HISTORY, widened))
    fit_on_sample(start, network.linear, "boosted")
    fit_baseline(fitting, network, Level())
    with step("Boosting trees"):
        network.options["trees"] = _boost(fitting, _cells(fitting, network))
    return calibrated(fitting, network)


def _cells(fitting: Fitting, network: BoostedHazards) -> DataFrame:
    """A row for each patent, age and interval at risk: all events, and a sample of the rest."""
    assert fitting.features is not None
    shape, train = fitting.shape, fitting.train
    sample = train.sample_size(fitting.settings.train.censored_per_event)
    share = sample / len(train.files.censored) if sample else 1.0

    def cells(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            rows = pa.table(batch)
            inputs, spells = at_landmarks(rows, shape, labels_of(1 / share, rows))
            with torch.no_grad():
                linear, seen = network.start(inputs)
            years = spells.years[:, 0]
            row, interval = np.nonzero(years)
            offsets = np.arange(len(row) + 1, dtype=np.int32) * seen.shape[2]
            margin = linear.numpy()[row, interval] + np.log(years[row, interval])
            yield pa.record_batch(
                {
                    "features": pa.ListArray.from_arrays(offsets, seen[row, interval].ravel()),
                    "label": spells.events[row, 0, interval].astype(np.float32),
                    "weight": spells.weight[row].astype(np.float32),
                    "margin": margin.astype(np.float32),
                    "held_out": rows["held_out"].to_numpy()[spells.patent[row]],
                }
            )

    features = fitting.features()
    sampled = F.col("event") | (F.col("shuffle_key") < share * 2**32)
    held_out = (F.col("split") == "validation") | (F.col("shuffle_key") % HELD_OUT == 0)
    patents = features.where(F.col("split").isin("train", "validation") & sampled)
    wanted = patents.select(*WITH_HISTORY.names, "event", "shuffle_key", held_out.alias("held_out"))
    # A fixed order on each worker, since sums of floats depend on it.
    placed = wanted.repartition(fitting.settings.train.workers, "shuffle_key")
    return placed.sortWithinPartitions("shuffle_key", "duration_days").mapInArrow(cells, CELLS)


def _boost(fitting: Fitting, cells: DataFrame) -> str:
    """Poisson regression with the years at risk as exposure is the likelihood of such hazards."""
    settings = fitting.settings.boosted
    estimator = SparkXGBRegressor(
        objective="count:poisson",
        weight_col="weight",
        base_margin_col="margin",
        validation_indicator_col="held_out",
        num_workers=fitting.settings.train.workers,
        n_estimators=settings.max_trees,
        max_depth=settings.depth,
        learning_rate=settings.learning_rate,
        early_stopping_rounds=20,
        min_child_weight=20,
        reg_lambda=50,
        colsample_bytree=0.7,
        max_bin=64,
        base_score=1.0,
        random_state=fitting.settings.train.seed,
        verbose=False,
    )
    model = estimator.fit(cells)
    summary = model.training_summary
    losses = (
        next(iter(history.values()))
        for history in (summary.train_objective_history, summary.validation_objective_history)
    )
    for trees, (train, validation) in enumerate(zip(*losses, strict=True), start=1):
        if trees % 20 == 1:
            fitting.note("boosted", trees, train_loss=train, validation_loss=validation)
    booster = model.get_booster()
    return str(booster[: booster.best_iteration + 1].save_raw("json").decode())

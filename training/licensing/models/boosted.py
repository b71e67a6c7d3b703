"""Gradient-boosted discrete-time hazards, by XGBoost on Spark.

Trees make little of hundreds of dense text values, so they start from a linear Cox model of all
the inputs, and learn what it misses in the counts, the history and the interval.
"""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import torch
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from patent_spark.licensing.features.featuriser import InputShape
from patent_spark.licensing.models.fitted import FittedModel, Level
from patent_spark.licensing.models.hazards import BoostedHazards
from patent_spark.platform.console import step
from training.distributed.xgboost_tasks import ROWS, Boosting, train_trees
from training.licensing.context import TrainingContext
from training.licensing.data import Batch, Labels, Reading, labels_of
from training.licensing.models.cox import fit_on_sample
from training.licensing.spells import (
    WITH_HISTORY,
    at_landmarks,
    at_origin,
    calibrated,
    fit_baseline,
    fit_scales,
)

ON_SPARK = USES_HISTORY = True
# Validation patents are all young, so one training patent in so many joins them in stopping.
HELD_OUT = 6
PATIENCE_TREES = 20


def start(context: TrainingContext) -> BoostedHazards:
    """The linear model, with no trees yet."""
    network = BoostedHazards(context.shape)
    fit_scales(context, network)

    def widened(rows: pa.Table, shape: InputShape, labels: Labels) -> Batch:
        return Batch(network.widened(at_origin(rows, shape, labels).inputs), labels)

    fit_on_sample(context.read_as(Reading(WITH_HISTORY, widened)), network.linear, "boosted")
    fit_baseline(context, network, Level())
    return network


def fit_on_spark(context: TrainingContext, network: BoostedHazards, workers: int) -> None:
    """Add the trees. Poisson regression with years at risk as exposure is their likelihood."""
    settings = context.settings.boosted
    parameters = {
        "objective": "count:poisson",
        "max_depth": settings.depth,
        "learning_rate": settings.learning_rate,
        "min_child_weight": 20,
        "reg_lambda": 50,
        "colsample_bytree": 0.7,
        "max_bin": 64,
        "base_score": 1.0,
        "random_state": context.settings.train.seed,
    }
    boosting = Boosting(parameters, settings.max_trees, PATIENCE_TREES)
    with step("Boosting trees"):
        trees = train_trees(_cells(context, network, workers), workers, boosting)
    network.options["trees"] = trees.model
    for index in range(0, len(trees.train_losses), 20):
        train, validation = trees.train_losses[index], trees.held_out_losses[index]
        context.note("boosted", index + 1, train_loss=train, validation_loss=validation)


def finish(context: TrainingContext, network: BoostedHazards) -> FittedModel:
    return calibrated(context, network)


def _cells(context: TrainingContext, network: BoostedHazards, workers: int) -> DataFrame:
    """A row for each patent, age and interval at risk: all events, and a sample of the rest."""
    assert context.features is not None
    shape, train = context.shape, context.train
    sample = train.sample_size(context.settings.train.censored_per_event)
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

    features = context.features()
    sampled = F.col("event") | (F.col("shuffle_key") < share * 2**32)
    held_out = (F.col("split") == "validation") | (F.col("shuffle_key") % HELD_OUT == 0)
    patents = features.where(F.col("split").isin("train", "validation") & sampled)
    wanted = patents.select(*WITH_HISTORY.names, "event", "shuffle_key", held_out.alias("held_out"))
    # A fixed order on each worker, since sums of floats depend on it.
    placed = wanted.repartition(workers, "shuffle_key")
    return placed.sortWithinPartitions("shuffle_key", "duration_days").mapInArrow(cells, ROWS)

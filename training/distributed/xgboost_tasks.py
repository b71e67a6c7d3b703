"""Trains XGBoost in Spark tasks, one for each partition, joined by XGBoost's own collectives.

`xgboost.spark` does the same in barrier mode, which Spark refuses under dynamic allocation. These
are ordinary tasks, like Horovod's, so the caller must see that all of them can run at once.
"""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import xgboost
from pyspark import TaskContext
from pyspark.sql import DataFrame
from xgboost import collective
from xgboost.tracker import RabitTracker

from training.distributed.process_group import WAIT_SECONDS

ROWS = "features array<float>, label float, weight float, margin float, held_out boolean"


@dataclass(frozen=True)
class Boosting:
    """XGBoost's parameters. It stops after `patience` trees with no better held-out loss."""

    parameters: Mapping[str, Any]
    max_trees: int
    patience: int


@dataclass(frozen=True)
class Trees:
    """The trees up to the best one, as XGBoost's JSON, and the losses after every tree."""

    model: str
    train_losses: list[float]
    held_out_losses: list[float]


def train_trees(rows: DataFrame, workers: int, boosting: Boosting) -> Trees:
    """`rows` has the columns of `ROWS`, in exactly `workers` partitions."""
    host = rows.sparkSession.sparkContext.getConf().get("spark.driver.host")
    tracker = RabitTracker(workers, host, sortby="task", timeout=WAIT_SECONDS)
    tracker.start()  # it only introduces the workers to each other
    train = partial(_train_partition, tracker.worker_args(), boosting)
    try:
        (result,) = rows.mapInArrow(train, "trees string").collect()
    finally:
        # After a failure it complains of the workers that never came, which would hide the cause.
        with suppress(xgboost.core.XGBoostError):
            tracker.free()
    return Trees(**json.loads(result.trees))


def _train_partition(
    tracker: Mapping[str, Any], boosting: Boosting, batches: Iterator[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    task = TaskContext.get()
    assert task is not None
    if task.attemptNumber():
        raise RuntimeError("An XGBoost worker failed, and cannot join the others again.")
    training, held_out = [], []
    for batch in batches:
        training.append(batch.filter(pc.invert(batch["held_out"])))
        held_out.append(batch.filter(batch["held_out"]))
    # The tracker gives out ranks in the alphabetical order of these names.
    name = f"{task.partitionId():06}"
    with collective.CommunicatorContext(**tracker, dmlc_task_id=name, dmlc_timeout=WAIT_SECONDS):
        if collective.get_rank() != task.partitionId():
            raise RuntimeError("Spark started an XGBoost worker twice, after losing an executor.")
        trees = _boost(training, held_out, boosting, task.cpus())
    if task.partitionId() == 0:
        yield pa.record_batch({"trees": [json.dumps(vars(trees))]})


def _boost(
    training: list[pa.RecordBatch], held_out: list[pa.RecordBatch], boosting: Boosting, threads: int
) -> Trees:
    options = {"max_bin": boosting.parameters["max_bin"], "nthread": threads}
    train = xgboost.QuantileDMatrix(_Batches(training), **options)
    validation = xgboost.QuantileDMatrix(_Batches(held_out), ref=train, **options)
    losses: dict[str, Any] = {}
    booster = xgboost.train(
        {**boosting.parameters, **options},
        train,
        boosting.max_trees,
        evals=[(train, "train"), (validation, "held_out")],
        early_stopping_rounds=boosting.patience,
        evals_result=losses,
        verbose_eval=False,
    )
    model = booster[: booster.best_iteration + 1].save_raw("json").decode()
    (train_losses,), (held_out_losses,) = losses["train"].values(), losses["held_out"].values()
    return Trees(model, train_losses, held_out_losses)


class _Batches(xgboost.DataIter):
    """Hands XGBoost one batch at a time, so that the rows are never copied whole."""

    def __init__(self, batches: list[pa.RecordBatch]) -> None:
        super().__init__()
        self._batches = [batch for batch in batches if len(batch)]
        self.reset()

    def reset(self) -> None:
        self._remaining = iter(self._batches)

    def next(self, input_data: Callable[..., None]) -> bool:
        if (batch := next(self._remaining, None)) is None:
            return False
        input_data(
            data=batch["features"].flatten().to_numpy().reshape(len(batch), -1),
            label=batch["label"].to_numpy(),
            weight=batch["weight"].to_numpy(),
            base_margin=batch["margin"].to_numpy(),
        )
        return True

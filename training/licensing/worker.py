"""What each worker runs: every model in turn, since a launch takes many seconds."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pyspark.sql import DataFrame

from patent_spark.licensing.features.featuriser import InputShape
from patent_spark.licensing.models.fitted import FittedModel
from patent_spark.licensing.models.networks import Network
from patent_spark.platform.files import new_folder, write_json
from patent_spark.platform.hardware import at_most_threads
from patent_spark.platform.storage import remove_folder
from patent_spark.settings import Settings
from training.distributed.launch import Workers
from training.distributed.process_group import ProcessGroup
from training.licensing.context import TrainingContext
from training.licensing.data import Split
from training.licensing.loop import batch_size
from training.licensing.models import fits_on_spark, model_module
from training.licensing.origin_sample import OriginSample
from training.licensing.spells import AT_ORIGIN
from training.metrics.concordance import concordance_index
from training.streaming.plan import SplitFiles

PRODUCTS_PER_THREAD = 30_000_000  # multiplications in the first layer of one step


@dataclass
class Unfinished:
    """A model that is fitted `ON_SPARK`, between its steps."""

    network: Network
    history: list[dict[str, Any]]
    seconds: float


@dataclass(frozen=True)
class TrainingTask:
    """Which models to fit, on which files, and the folder that each goes to."""

    settings: Settings
    shape: InputShape
    train: SplitFiles
    validation: SplitFiles
    folders: dict[str, Path]
    origin_sample: OriginSample | None = None

    def run(self, workers: Workers, features: Callable[[], DataFrame]) -> None:
        """Called in the driver. Only it can start Spark tasks, so such a step needs a relaunch."""
        unfinished = workers.run(self._fit_or_start)
        for name, model in unfinished.items():
            context = replace(
                self._context(ProcessGroup()), features=features, history=model.history
            )
            started = time.perf_counter()
            with workers.reserved():
                model_module(name).fit_on_spark(context, model.network, workers.count)
            model.seconds += time.perf_counter() - started
        if unfinished:
            workers.run(partial(self._finish, unfinished))

    def _fit_or_start(self, process_group: ProcessGroup) -> dict[str, Unfinished]:
        shared, unfinished = self._context(process_group), {}
        for name in sorted(self.folders, key=fits_on_spark):
            context = replace(shared, checkpoints=self._checkpoints(name), history=[])
            started = time.perf_counter()
            if fits_on_spark(name):
                with _useful_threads(context):
                    network = model_module(name).start(context)
                seconds = time.perf_counter() - started
                unfinished[name] = Unfinished(network, context.history, seconds)
            else:
                self._save(name, context, fit_model(context, name), started)
        return unfinished

    def _finish(self, unfinished: dict[str, Unfinished], process_group: ProcessGroup) -> None:
        for name, model in unfinished.items():
            context = replace(self._context(process_group), history=model.history)
            started = time.perf_counter() - model.seconds
            with _useful_threads(context):
                fitted = model_module(name).finish(context, model.network)
            self._save(name, context, fitted, started)

    def _save(
        self, name: str, context: TrainingContext, model: FittedModel, started: float
    ) -> None:
        summary = {
            "validation_c_index": _validation_c_index(context, model),
            "looks_back": int(model.uses_history),
            "train_seconds": round(time.perf_counter() - started, 1),
            "workers": context.process_group.size,
            "history": context.history,
        }
        if context.process_group.rank == 0:
            with new_folder(self.folders[name]) as folder:
                model.to(torch.device("cpu")).save(folder)
                write_json(folder / "training.json", summary)
            remove_folder(self._checkpoints(name))

    def _context(self, process_group: ProcessGroup) -> TrainingContext:
        train, validation = (
            Split(f, self.shape, process_group) for f in (self.train, self.validation)
        )
        return TrainingContext(
            self.settings,
            self.shape,
            process_group,
            train,
            validation,
            origin_sample=self.origin_sample,
        )

    def _checkpoints(self, name: str) -> Path:
        return self.folders[name].with_name(f"{name}-checkpoints")


def fit_model(context: TrainingContext, name: str) -> FittedModel:
    """Fit one model that needs no Spark tasks of its own."""
    with _useful_threads(context):
        model: FittedModel = model_module(name).fit(context)
    return model


def _useful_threads(context: TrainingContext) -> AbstractContextManager[None]:
    """As many threads as a step can keep busy."""
    work = batch_size(context) * context.shape.text * context.settings.network.encoder[0]
    return at_most_threads(work // context.process_group.size // PRODUCTS_PER_THREAD)


def _validation_c_index(context: TrainingContext, model: FittedModel) -> float | None:
    validation = (context.read_as(AT_ORIGIN) if model.uses_history else context).validation
    labels, outputs = context.validation.labels, validation.outputs(model.networks)
    hazard = -model.curve.log_survival(outputs, np.full(len(outputs), model.curve.ranking_day))
    return concordance_index(labels.event, labels.duration_days, np.log(hazard + 1e-300))

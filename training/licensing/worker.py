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
from patent_spark.licensing.horizons import HORIZONS
from patent_spark.licensing.models.fitted import FittedModel
from patent_spark.licensing.models.networks import Network
from patent_spark.platform.files import new_folder, write_json
from patent_spark.platform.hardware import at_most_threads
from patent_spark.platform.storage import remove_folder
from patent_spark.settings import Settings
from training.distributed.launch import Workers
from training.distributed.team import Team
from training.licensing.data import Split
from training.licensing.fitting import Fitting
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
            fitting = replace(self._fitting(Team()), features=features, history=model.history)
            started = time.perf_counter()
            with workers.reserved():
                model_module(name).fit_on_spark(fitting, model.network, workers.count)
            model.seconds += time.perf_counter() - started
        if unfinished:
            workers.run(partial(self._finish, unfinished))

    def _fit_or_start(self, team: Team) -> dict[str, Unfinished]:
        shared, unfinished = self._fitting(team), {}
        for name in sorted(self.folders, key=fits_on_spark):
            fitting = replace(shared, checkpoints=self._checkpoints(name), history=[])
            started = time.perf_counter()
            if fits_on_spark(name):
                with _useful_threads(fitting):
                    network = model_module(name).start(fitting)
                seconds = time.perf_counter() - started
                unfinished[name] = Unfinished(network, fitting.history, seconds)
            else:
                self._save(name, fitting, fit_model(fitting, name), started)
        return unfinished

    def _finish(self, unfinished: dict[str, Unfinished], team: Team) -> None:
        for name, model in unfinished.items():
            fitting = replace(self._fitting(team), history=model.history)
            started = time.perf_counter() - model.seconds
            with _useful_threads(fitting):
                fitted = model_module(name).finish(fitting, model.network)
            self._save(name, fitting, fitted, started)

    def _save(self, name: str, fitting: Fitting, model: FittedModel, started: float) -> None:
        summary = {
            "validation_c_index": _validation_c_index(fitting, model),
            "looks_back": int(model.looks_back),
            "train_seconds": round(time.perf_counter() - started, 1),
            "workers": fitting.team.size,
            "history": fitting.history,
        }
        if fitting.team.rank == 0:
            with new_folder(self.folders[name]) as folder:
                model.to(torch.device("cpu")).save(folder)
                write_json(folder / "training.json", summary)
            remove_folder(self._checkpoints(name))

    def _fitting(self, team: Team) -> Fitting:
        train, validation = (Split(f, self.shape, team) for f in (self.train, self.validation))
        return Fitting(
            self.settings, self.shape, team, train, validation, origin_sample=self.origin_sample
        )

    def _checkpoints(self, name: str) -> Path:
        return self.folders[name].with_name(f"{name}-checkpoints")


def fit_model(fitting: Fitting, name: str) -> FittedModel:
    """Fit one model that needs no Spark tasks of its own."""
    with _useful_threads(fitting):
        model: FittedModel = model_module(name).fit(fitting)
    return model


def _useful_threads(fitting: Fitting) -> AbstractContextManager[None]:
    """As many threads as a step can keep busy."""
    work = batch_size(fitting) * fitting.shape.text * fitting.settings.network.encoder[0]
    return at_most_threads(work // fitting.team.size // PRODUCTS_PER_THREAD)


def _validation_c_index(fitting: Fitting, model: FittedModel) -> float | None:
    validation = (fitting.read_as(AT_ORIGIN) if model.looks_back else fitting).validation
    labels, outputs = fitting.validation.labels, validation.outputs(model.networks)
    hazard = -model.curve.log_survival(outputs, np.full(len(outputs), HORIZONS["3y"]))
    return concordance_index(labels.event, labels.duration_days, np.log(hazard + 1e-300))

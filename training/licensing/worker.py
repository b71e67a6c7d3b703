"""What each worker runs: every model in turn, in one launch."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from pyspark.sql import DataFrame

from patent_spark.licensing.features.featuriser import InputShape
from patent_spark.licensing.horizons import HORIZONS
from patent_spark.licensing.models.fitted import FittedModel
from patent_spark.platform.files import new_folder, write_json
from patent_spark.platform.hardware import at_most_threads
from patent_spark.platform.storage import remove_folder
from patent_spark.settings import Settings
from training.distributed.team import Team
from training.licensing.data import Split
from training.licensing.fitting import Fitting
from training.licensing.levelling import Newcomers
from training.licensing.loop import batch_size
from training.licensing.models import model_module
from training.licensing.spells import AT_ORIGIN
from training.metrics.concordance import concordance_index
from training.streaming.plan import SplitFiles

PRODUCTS_PER_THREAD = 30_000_000  # multiplications in the first layer of one step


@dataclass(frozen=True)
class Assignment:
    """Which models to fit, on which files, and the folder that each goes to."""

    settings: Settings
    shape: InputShape
    train: SplitFiles
    validation: SplitFiles
    folders: dict[str, Path]
    features: Callable[[], DataFrame] | None = None
    newcomers: Newcomers | None = None

    def __call__(self, team: Team) -> None:
        train, validation = (
            Split(files, self.shape, team) for files in (self.train, self.validation)
        )
        shared = Fitting(
            self.settings, self.shape, team, train, validation, self.features, self.newcomers
        )
        for name, folder in self.folders.items():
            checkpoints = folder.with_name(f"{name}-checkpoints")
            fitting = replace(shared, checkpoints=checkpoints, history=[])
            started = time.perf_counter()
            model = fit_model(fitting, name)
            summary = {
                "validation_c_index": _validation_c_index(fitting, model),
                "looks_back": int(model.looks_back),
                "train_seconds": round(time.perf_counter() - started, 1),
                "history": fitting.history,
            }
            if team.rank == 0:
                with new_folder(folder) as partial:
                    model.to(torch.device("cpu")).save(partial)
                    write_json(partial / "training.json", summary)
                remove_folder(checkpoints)


def fit_model(fitting: Fitting, name: str) -> FittedModel:
    """Fit one model, on as many threads as its steps can keep busy."""
    work = batch_size(fitting) * fitting.shape.text * fitting.settings.network.encoder[0]
    with at_most_threads(work // fitting.team.size // PRODUCTS_PER_THREAD):
        model: FittedModel = model_module(name).fit(fitting)
    return model


def _validation_c_index(fitting: Fitting, model: FittedModel) -> float | None:
    validation = (fitting.read_as(AT_ORIGIN) if model.looks_back else fitting).validation
    labels, outputs = fitting.validation.labels, validation.outputs(model.networks)
    hazard = -model.curve.log_survival(outputs, np.full(len(outputs), HORIZONS["3y"]))
    return concordance_index(labels.event, labels.duration_days, np.log(hazard + 1e-300))

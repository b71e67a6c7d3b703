"""Scores patents from a folder that holds all the fitted state. Needs no JVM and no Horovod.

This module is also the loader of the registered MLflow model.
"""

import json
import shutil
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from patent_spark.licensing.features.featuriser import Featuriser
from patent_spark.licensing.fees import LapseRates
from patent_spark.licensing.frames import patent_columns
from patent_spark.licensing.history.store import History
from patent_spark.licensing.models.fitted import FittedModel
from patent_spark.licensing.scoring.reasons import reasons
from patent_spark.licensing.term import Window
from patent_spark.platform.arrays import first_items
from patent_spark.platform.files import check_format, local_copy, write_json
from patent_spark.platform.hardware import best_device
from patent_spark.text.encoder import Encoder, embed, load_encoder

FORMAT_VERSION = 1
FRAME_ROWS = 20_000  # scored at a time, so that memory does not grow with the frame


def write_bundle(
    folder: Path,
    model: Path,
    featuriser: Path,
    encoder: Path | None,
    history: Path,
    about: Mapping[str, Any],
) -> None:
    """Gather what a `Predictor` needs. `about` has the event, the origin and any `lapse_rates`."""
    shutil.copytree(local_copy(model), folder / "model")
    (folder / "featuriser.json").write_bytes(featuriser.read_bytes())
    if encoder:
        shutil.copytree(local_copy(encoder), folder / encoder.name)
    if FittedModel.load(folder / "model").uses_history:
        shutil.copytree(local_copy(history), folder / "history")
    write_json(folder / "bundle.json", {"format_version": FORMAT_VERSION, **about})


def bundle_description(folder: Path) -> dict[str, Any]:
    """The `about` that the bundle was written with."""
    about: dict[str, Any] = json.loads((folder / "bundle.json").read_text())
    check_format(about, FORMAT_VERSION, folder)
    return about


class Predictor:
    """Probabilities of a recorded event, for frames with the columns of `patents`."""

    def __init__(self, folder: Path) -> None:
        self.about = bundle_description(folder)
        rates = self.about.get("lapse_rates")
        self.lapse_rates = LapseRates(**rates) if rates else None
        self.featuriser = Featuriser.load(folder / "featuriser.json")
        self.encoder_folder = folder / self.featuriser.encoder if self.featuriser.encoder else None
        self.model = FittedModel.load(folder / "model").to(best_device())
        self._history = History.load(folder / "history") if self.model.uses_history else None

    def predict(self, frame: pd.DataFrame, params: Mapping[str, Any] | None = None) -> pd.DataFrame:
        """From the label's origin; or from the date `params["as_of"]`, given no event so far."""
        return self._scored(frame, (params or {}).get("as_of"), explain=False)

    def explain(self, frame: pd.DataFrame, as_of: str | None = None) -> pd.DataFrame:
        """As `predict`, with the column `reasons`."""
        return self._scored(frame, as_of, explain=True)

    @cached_property
    def encoder(self) -> Encoder | None:
        return load_encoder(self.encoder_folder) if self.encoder_folder else None

    def _scored(self, frame: pd.DataFrame, as_of: str | None, explain: bool) -> pd.DataFrame:
        today = np.datetime64(as_of, "D") if as_of else None
        starts = range(0, max(len(frame), 1), FRAME_ROWS)
        parts = [self._part(frame.iloc[s : s + FRAME_ROWS], today, explain) for s in starts]
        columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        return pd.DataFrame(columns, index=frame.index)

    def _part(
        self, frame: pd.DataFrame, today: np.datetime64 | None, explain: bool
    ) -> dict[str, np.ndarray]:
        origin = self.about["origin"]
        patents = patent_columns(frame, dated=today is not None, history=self.model.uses_history)
        if self.encoder:
            patents["embedding"] = embed(self.encoder, patents["abstract"])
        features = pa.table(patents | self.featuriser.transform(pa.table(patents)))
        inputs = self.model.inputs(features, self._history, origin, today)
        window = None if today is None else Window.on(today, patents, origin, self.lapse_rates)
        chances = self.model.predict(inputs, window)
        scored = {
            n: np.where(window.in_term, p, np.nan) if window else p for n, p in chances.items()
        }
        if explain:
            owners = first_items(patents["assignees"])
            found = reasons(self.model, self.featuriser, inputs, window, chances["p_3y"], owners)
            scored["reasons"] = found.to_numpy(zero_copy_only=False)
        return scored


def _load_pyfunc(path: str) -> Predictor:
    return Predictor(Path(path))

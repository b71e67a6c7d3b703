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

from patent_spark.licensing.features.featuriser import COUNTS, Featuriser
from patent_spark.licensing.models.fitted import FittedModel
from patent_spark.licensing.models.inputs import Inputs
from patent_spark.licensing.term import scoring_window
from patent_spark.platform.files import check_format, local_copy, write_json
from patent_spark.platform.hardware import best_device
from patent_spark.text.encoder import Encoder, embed, load_encoder

FORMAT_VERSION = 1
FRAME_ROWS = 20_000  # scored at a time, so that memory does not grow with the frame


def write_bundle(
    folder: Path, model: Path, featuriser: Path, encoder: Path | None, about: Mapping[str, Any]
) -> None:
    """Gather what a `Predictor` needs. `about` has the event and the origin."""
    shutil.copytree(local_copy(model), folder / "model")
    (folder / "featuriser.json").write_bytes(featuriser.read_bytes())
    if encoder:
        shutil.copytree(local_copy(encoder), folder / encoder.name)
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
        self.featuriser = Featuriser.load(folder / "featuriser.json")
        self.encoder_folder = folder / self.featuriser.encoder if self.featuriser.encoder else None
        self.model = FittedModel.load(folder / "model").to(best_device())

    def predict(self, frame: pd.DataFrame, params: Mapping[str, Any] | None = None) -> pd.DataFrame:
        """From the label's origin; or from the date `params["as_of"]`, given no event so far."""
        as_of = (params or {}).get("as_of")
        starts = range(0, max(len(frame), 1), FRAME_ROWS)
        parts = [self._predict(frame.iloc[start : start + FRAME_ROWS], as_of) for start in starts]
        columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        return pd.DataFrame(columns, index=frame.index)

    @cached_property
    def _encoder(self) -> Encoder | None:
        return load_encoder(self.encoder_folder) if self.encoder_folder else None

    def _predict(self, frame: pd.DataFrame, as_of: str | None) -> dict[str, np.ndarray]:
        columns = {name: _numbers(frame, name) for name in COUNTS}
        columns |= {name: _lists(frame, name) for name in ("cpc", "assignees")}
        if self._encoder:
            abstracts = [
                text if isinstance(text, str) else None for text in _column(frame, "abstract")
            ]
            columns["embedding"] = embed(self._encoder, pa.array(abstracts, pa.string()))
        features = pa.table(self.featuriser.transform(pa.table(columns)))
        inputs = Inputs.from_arrow(features, self.featuriser.shape)
        if not as_of:
            return self.model.predict(inputs)
        dates = pa.table({name: _dates(frame, name) for name in ("filing_date", "grant_date")})
        age, last_day = scoring_window(dates, self.about["origin"], np.datetime64(as_of, "D"))
        chances = self.model.predict(inputs, (age, last_day))
        return {name: np.where(age < last_day, p, np.nan) for name, p in chances.items()}


def _load_pyfunc(path: str) -> Predictor:
    return Predictor(Path(path))


def _column(frame: pd.DataFrame, name: str) -> np.ndarray:
    return frame[name].to_numpy() if name in frame else np.full(len(frame), None)


def _numbers(frame: pd.DataFrame, name: str) -> pa.Array:
    return pa.array(pd.to_numeric(_column(frame, name)), from_pandas=True).cast(pa.float64())


def _dates(frame: pd.DataFrame, name: str) -> pa.Array:
    days = pd.to_datetime(_column(frame, name), format="ISO8601").tz_localize(None)
    return pa.array(days.to_numpy("datetime64[D]"), from_pandas=True)


def _lists(frame: pd.DataFrame, name: str) -> pa.Array:
    """A cell is a list, a text with `;` between its items, or missing."""
    cells = [cell.split(";") if isinstance(cell, str) else cell for cell in _column(frame, name)]
    return pa.array(cells, pa.list_(pa.string()), from_pandas=True)

"""Applies fitted models to featurised patents in Spark."""

from collections.abc import Iterator, Mapping
from datetime import date
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame

from patent_spark.licensing.features.featuriser import INPUT_COLUMNS
from patent_spark.licensing.history.stage import worker_history
from patent_spark.licensing.horizons import PROBABILITY_COLUMNS
from patent_spark.licensing.models.fitted import FittedModel
from patent_spark.licensing.predictor import Predictor
from patent_spark.licensing.scoring.reasons import REASONS, reasons
from patent_spark.licensing.term import scoring_window
from patent_spark.platform.arrays import percentiles
from patent_spark.platform.files import local_copy
from patent_spark.platform.hardware import best_device

PROBABILITIES = ", ".join(f"{name} double" for name in PROBABILITY_COLUMNS)
DESCRIBED = ("patent_id", "filing_date", "grant_date", "owner")


def predict_from_origin(
    features: DataFrame, models: Mapping[str, Path], history: Path, origin: str
) -> DataFrame:
    """One row a patent and model. `p_ever` is null for a model that has no such notion."""

    def predict(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            inputs = {}
            for name, folder in models.items():
                model = _worker_model(folder)
                if model.uses_history not in inputs:
                    inputs[model.uses_history] = model.inputs(
                        batch, worker_history(history), origin
                    )
                chances = model.predict(inputs[model.uses_history])
                chances.setdefault("p_ever", pa.nulls(len(batch), pa.float64()))
                keys = {"patent_id": batch["patent_id"], "model": pa.repeat(name, len(batch))}
                yield pa.record_batch(keys | chances)

    schema = f"patent_id string, model string, {PROBABILITIES}, p_ever double"
    return features.select(*DESCRIBED, *INPUT_COLUMNS).mapInArrow(predict, schema)


def predict_from_date(features: DataFrame, bundle: Path, history: Path, as_of: date) -> DataFrame:
    """Each patent still in force on `as_of`, given no event so far, with percentile and reasons."""
    today = np.datetime64(as_of)

    def predict(ranked: Any, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        predictor = _worker_predictor(bundle)
        model, origin = predictor.model, predictor.about["origin"]
        for batch in batches:
            age, last_day = scoring_window(batch, origin, today)
            in_force = age < last_day
            live, window = batch.filter(in_force), (age[in_force], last_day[in_force])
            inputs = model.inputs(live, worker_history(history), origin, today)
            chances = model.predict(inputs, window)
            p_3y = chances["p_3y"]
            if ranked is None:
                yield pa.record_batch({"p_3y": p_3y})
                continue
            explained = {
                "percentile": percentiles(ranked.value, p_3y),
                "reasons": reasons(
                    model, predictor.featuriser, inputs, window, p_3y, live["owner"]
                ),
            }
            yield pa.record_batch({"patent_id": live["patent_id"]} | chances | explained)

    # A percentile needs all the scores, so a first pass computes those alone.
    rows = features.select(*DESCRIBED, *INPUT_COLUMNS)
    everyone = rows.mapInArrow(partial(predict, None), "p_3y double").toArrow()["p_3y"].to_numpy()
    ranked = features.sparkSession.sparkContext.broadcast(np.sort(everyone))
    schema = f"patent_id string, {PROBABILITIES}, percentile double, reasons {REASONS}"
    return rows.mapInArrow(partial(predict, ranked), schema)


@lru_cache(maxsize=8)
def _worker_model(folder: Path) -> FittedModel:
    return FittedModel.load(local_copy(folder)).to(best_device())


@lru_cache(maxsize=1)
def _worker_predictor(bundle: Path) -> Predictor:
    return Predictor(local_copy(bundle))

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
from patent_spark.licensing.term import Window
from patent_spark.platform.arrays import percentiles, positions_in
from patent_spark.platform.files import local_copy
from patent_spark.platform.hardware import best_device
from patent_spark.records.numbers import key_array

PROBABILITIES = ", ".join(f"{name} double" for name in PROBABILITY_COLUMNS)
DESCRIBED = ("patent_id", "filing_date", "grant_date", "owner")


def predict_test(
    features: DataFrame, models: Mapping[str, Path], history: Path, origin: str, on: date | None
) -> DataFrame:
    """One row a patent and model, from its origin or else `on` one day, knowing of no payment.

    `p_ever` is null for a model that has no such notion.
    """

    def predict(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            inputs = {}
            window = Window.on(np.datetime64(on), _dates(batch), origin, None) if on else None
            for name, folder in models.items():
                model = _worker_model(folder)
                if model.uses_history not in inputs:
                    inputs[model.uses_history] = model.inputs(
                        batch, worker_history(history), origin
                    )
                chances = model.predict(inputs[model.uses_history], window)
                chances.setdefault("p_ever", pa.nulls(len(batch), pa.float64()))
                keys = {"patent_id": batch["patent_id"], "model": pa.repeat(name, len(batch))}
                yield pa.record_batch(keys | chances)

    schema = f"patent_id string, model string, {PROBABILITIES}, p_ever double"
    return features.select(*DESCRIBED, *INPUT_COLUMNS).mapInArrow(predict, schema)


def predict_from_date(
    features: DataFrame, waiting: pa.Table, bundle: Path, history: Path, as_of: date
) -> DataFrame:
    """Each patent of `waiting`, given no event by `as_of`, with its percentile and reasons.

    `waiting` has a few values of `legal_status` a patent, in order of `key`. It is broadcast, so
    that the vectors stay where they are.
    """
    today, shared = np.datetime64(as_of), features.sparkSession.sparkContext.broadcast(waiting)

    def predict(ranked: Any, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        predictor, keys = _worker_predictor(bundle), shared.value["key"].to_numpy()
        model, origin = predictor.model, predictor.about["origin"]
        for batch in batches:
            places = positions_in(keys, key_array(batch["patent_id"]))
            live, status = batch.filter(places >= 0), shared.value.take(places[places >= 0])
            known = _dates(live) | dict(zip(status.column_names, status.columns, strict=True))
            window = Window.on(today, known, origin, predictor.lapse_rates)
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
                "status": pa.array(
                    np.where(status["is_verified"], "in_force", "unverified"), pa.string()
                ),
            }
            yield pa.record_batch({"patent_id": live["patent_id"]} | chances | explained)

    # A percentile needs all the scores, so a first pass computes those alone.
    rows = features.select(*DESCRIBED, *INPUT_COLUMNS)
    everyone = rows.mapInArrow(partial(predict, None), "p_3y double").toArrow()["p_3y"].to_numpy()
    ranked = features.sparkSession.sparkContext.broadcast(np.sort(everyone))
    schema = (
        f"patent_id string, {PROBABILITIES}, percentile double, reasons {REASONS}, status string"
    )
    return rows.mapInArrow(partial(predict, ranked), schema)


def _dates(patents: pa.RecordBatch) -> dict[str, pa.Array]:
    return {name: patents[name] for name in ("filing_date", "grant_date")}


@lru_cache(maxsize=8)
def _worker_model(folder: Path) -> FittedModel:
    return FittedModel.load(local_copy(folder)).to(best_device())


@lru_cache(maxsize=1)
def _worker_predictor(bundle: Path) -> Predictor:
    return Predictor(local_copy(bundle))

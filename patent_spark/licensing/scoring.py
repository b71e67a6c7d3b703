"""Applies fitted models to featurised patents in Spark."""

from collections.abc import Iterator, Mapping
from datetime import date
from functools import lru_cache
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame

from patent_spark.licensing.features.featuriser import INPUT_COLUMNS
from patent_spark.licensing.horizons import PROBABILITY_COLUMNS
from patent_spark.licensing.models.fitted import FittedModel
from patent_spark.licensing.models.inputs import Inputs
from patent_spark.licensing.term import scoring_window
from patent_spark.platform.files import local_copy
from patent_spark.platform.hardware import best_device

PROBABILITIES = ", ".join(f"{name} double" for name in PROBABILITY_COLUMNS)


def predict_from_origin(features: DataFrame, models: Mapping[str, Path]) -> DataFrame:
    """One row a patent and model. `p_ever` is null for a model that has no such notion."""

    def predict(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            for name, folder in models.items():
                model = _worker_model(folder)
                chances = model.predict(Inputs.from_arrow(batch, model.shape))
                chances.setdefault("p_ever", pa.nulls(len(batch), pa.float64()))
                keys = {"patent_id": batch["patent_id"], "model": pa.repeat(name, len(batch))}
                yield pa.record_batch(keys | chances)

    schema = f"patent_id string, model string, {PROBABILITIES}, p_ever double"
    return features.select("patent_id", *INPUT_COLUMNS).mapInArrow(predict, schema)


def predict_from_date(features: DataFrame, folder: Path, origin: str, as_of: date) -> DataFrame:
    """One row for each patent still in force on `as_of`, given no event up to then."""

    def predict(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        model = _worker_model(folder)
        for batch in batches:
            age, last_day = scoring_window(batch, origin, np.datetime64(as_of))
            chances = model.predict(Inputs.from_arrow(batch, model.shape), (age, last_day))
            yield pa.record_batch({"patent_id": batch["patent_id"]} | chances).filter(
                age < last_day
            )

    inputs = features.select("patent_id", "filing_date", "grant_date", *INPUT_COLUMNS)
    return inputs.mapInArrow(predict, f"patent_id string, {PROBABILITIES}")


@lru_cache(maxsize=8)
def _worker_model(folder: Path) -> FittedModel:
    return FittedModel.load(local_copy(folder)).to(best_device())

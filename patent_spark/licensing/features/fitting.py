"""Spark computes the featuriser's state, from the training patents alone."""

from pathlib import Path

import numpy as np
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from patent_spark.licensing.features.featuriser import (
    COUNTS,
    Featuriser,
    Scaler,
    count_values,
    cpc_class,
)
from patent_spark.platform.arrays import unpack_vectors
from patent_spark.platform.workspace import Workspace
from patent_spark.records.columns import party_key
from patent_spark.records.parties import NO_PARTY
from patent_spark.settings.sections import FeatureSettings
from patent_spark.text.embeddings import stable_sample, with_embeddings
from patent_spark.text.encoder import encoder_description

TEXT_SAMPLE = 20_000
# The length of a typical text vector after scaling. Dimensions keep their relative sizes:
# scaling each alone would raise the encoder's noise to the level of its signal.
TEXT_NORM = 3.0


def fit_featuriser(
    workspace: Workspace, training: DataFrame, encoder: Path | None, settings: FeatureSettings
) -> Featuriser:
    """`training` holds the training patents, whose abstracts are already in the cache."""
    standard = settings.scaling == "standard"
    # Sorted, because the rounding of a mean depends on the order of its terms.
    counts = np.sort(count_values(training.select(*COUNTS).toArrow(), standard), axis=0)
    vectors = np.zeros((0, 0))
    if encoder:
        sample = stable_sample(training.select("patent_id", "text_hash"), "patent_id", TEXT_SAMPLE)
        # With the nulls dropped in Spark, it broadcasts the sample and shuffles no vector.
        found = with_embeddings(workspace, encoder, sample).dropna(subset="embedding")
        embedded = found.toArrow().sort_by("patent_id")
        width = encoder_description(encoder)["width"]
        vectors = unpack_vectors(embedded["embedding"], width)
    classes: list[str] = []
    if "cpc" not in settings.drop:
        prefixes = F.array_distinct(F.transform("cpc", lambda code: F.substring(code, 1, 3)))
        codes = training.select(F.explode(prefixes)).dropna().distinct().collect()
        classes = sorted({cpc_class(code) for (code,) in codes} - {""})
    assignees = None
    if "assignees" not in settings.drop:
        named = training.select(F.explode("assignees").alias("name"))
        owners = named.groupBy(party_key(F.col("name")).alias("key")).count()
        is_frequent = (F.col("count") >= settings.min_assignee_patents) & (F.col("key") != NO_PARTY)
        frequent = (
            owners.where(is_frequent)
            .toArrow()
            .sort_by([("count", "descending"), ("key", "ascending")])
        )
        assignees = frequent["key"].to_pylist()
    return Featuriser(
        log_counts=standard,
        counts=_scaler(counts, standard, shared_scale=False),
        text=_scaler(vectors, standard, shared_scale=True),
        cpc_classes=classes,
        assignees=assignees,
        encoder=encoder.name if encoder else None,
    )


def _scaler(values: np.ndarray, standard: bool, shared_scale: bool) -> Scaler:
    if not len(values):
        values = np.zeros((1, values.shape[1]))
    known = np.ma.masked_invalid(values.astype(np.float64))
    mean = known.mean(axis=0).filled(0)
    if standard:
        offset, scale = mean, known.std(axis=0).filled(0)
        if shared_scale:
            scale = np.full_like(scale, np.linalg.norm(scale) / TEXT_NORM)
    else:
        offset, scale = known.min(axis=0).filled(0), known.ptp(axis=0).filled(0)
    # A column that never varied in training has untrained weights: keep it from reaching them.
    scale = np.where(scale > 1e-6, scale, 1e30)
    return Scaler(mean.tolist(), offset.tolist(), scale.tolist())

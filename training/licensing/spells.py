"""Training rows of the models that look back: a patent at an age, and the five years after it."""

from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import torch

from patent_spark.licensing.features.featuriser import INPUT_COLUMNS, InputShape
from patent_spark.licensing.history.landmarks import AGE_BANDS, RIVALS
from patent_spark.licensing.history.layout import FEATURES
from patent_spark.licensing.horizons import HORIZONS, YEAR_DAYS
from patent_spark.licensing.models.curves import Intervals
from patent_spark.licensing.models.fitted import FittedModel, Level, network_outputs
from patent_spark.licensing.models.hazards import INTERVALS, HistoryNetwork
from patent_spark.licensing.models.inputs import Inputs
from patent_spark.platform.arrays import combine_chunks, unpack_vectors
from training.distributed.process_group import ProcessGroup
from training.licensing.context import TrainingContext
from training.licensing.data import ROWS, Batch, Labels, Reading
from training.licensing.drift_correction import level_of

EDGES = np.array([0, *HORIZONS.values()])
SAMPLE_RATIO = 8  # censored patents an event, for the scales and the baseline
PRIOR_EVENTS = 5.0  # by which a cell of the baseline leans on its neighbour
WITH_HISTORY = pa.unify_schemas(
    [ROWS, pa.schema({"history": pa.binary(), "landmark_days": pa.list_(pa.int32())})]
)


class Spells(NamedTuple):
    """`years` at risk and `events` are (rows, 1 + RIVALS, intervals), the label's event first."""

    years: np.ndarray
    events: np.ndarray
    weight: np.ndarray
    patent: np.ndarray  # among the rows that were read
    band: np.ndarray
    days_to_end: np.ndarray  # from the landmark to the end of the training labels


def at_landmarks(rows: pa.Table, shape: InputShape, labels: Labels) -> Batch:
    """Each patent once for each age at which it was at risk. The event ends its rivals' spells."""
    days = (
        combine_chunks(rows["landmark_days"])
        .flatten()
        .to_numpy()
        .reshape(-1, len(AGE_BANDS), 1 + RIVALS)
    )
    patent, band = np.nonzero(days[:, :, 0] >= 0)
    age, duration = days[patent, band, :1], labels.duration_days[patent, None]
    rivals = days[patent, band, 1:]
    happened = np.hstack([labels.event[patent, None], rivals <= duration])
    ends = np.hstack([duration, np.minimum(rivals, duration)])
    waited = np.maximum(ends - age, happened)[:, :, None]  # an event on day 0 takes a day
    spells = Spells(
        np.clip(waited - EDGES[:-1], 0, np.diff(EDGES)).astype(np.float32) / YEAR_DAYS,
        happened[:, :, None] & (waited > EDGES[:-1]) & (waited <= EDGES[1:]),
        labels.weight[patent],
        patent,
        band,
        labels.follow_up_days[patent] - age[:, 0],
    )
    features = rows.select(list(INPUT_COLUMNS)).take(patent)
    return Batch(Inputs.from_arrow(features, shape, _histories(rows)[patent, band]), spells)


def at_origin(rows: pa.Table, shape: InputShape, labels: Labels) -> Batch:
    """Each patent once, as on its first day."""
    return Batch(Inputs.from_arrow(rows, shape, _histories(rows)[:, 0].copy()), labels)


AT_LANDMARKS, AT_ORIGIN = Reading(WITH_HISTORY, at_landmarks), Reading(WITH_HISTORY, at_origin)


def fit_scales(context: TrainingContext, network: HistoryNetwork) -> None:
    """From the same sample of the training patents, however many workers there are."""
    alone = replace(context.train, process_group=ProcessGroup(), reading=AT_LANDMARKS)
    with closing(alone.chunks(SAMPLE_RATIO)) as chunks:
        network.fit_scales(next(chunks).inputs.history.numpy())


def calibrated(context: TrainingContext, network: HistoryNetwork) -> FittedModel:
    """The model of a trained network, with a level for each day and a baseline to match."""
    model = FittedModel(context.shape, [network], Intervals.between_horizons())
    if context.origin_sample:
        model = replace(model, level=level_of(model, context.origin_sample.inputs(context.shape)))
    fit_baseline(context, network, model.level)
    return model


def fit_baseline(context: TrainingContext, network: HistoryNetwork, level: Level) -> None:
    """Shift each age and interval until the network expects the events that were seen there."""
    end = context.origin_sample.training_end if context.origin_sample else 0
    sums = np.zeros((2, len(AGE_BANDS), INTERVALS))
    for inputs, spells in context.read_as(AT_LANDMARKS).train.chunks(SAMPLE_RATIO):
        shift = level.on(end - spells.days_to_end)[:, None]
        rates = np.exp(network_outputs([network], inputs) + shift)
        for total, cells in zip(
            sums, (spells.events[:, 0], spells.years[:, 0] * rates), strict=True
        ):
            np.add.at(total, spells.band, cells * spells.weight[:, None])
    seen, expected = context.process_group.sum_array(sums)
    ratios = np.zeros_like(seen)
    for band, interval in np.ndindex(ratios.shape):
        if interval or band:
            prior = ratios[band, interval - 1] if interval else ratios[band - 1, 0]
        else:
            prior = max(seen[0].sum(), 0.5) / expected[0].sum()
        ratios[band, interval] = (seen[band, interval] + PRIOR_EVENTS) / (
            expected[band, interval] + PRIOR_EVENTS / prior
        )
    network.baseline += torch.from_numpy(np.log(ratios)).to(network.baseline)


def _histories(rows: pa.Table) -> np.ndarray:
    packed = unpack_vectors(rows["history"], len(AGE_BANDS) * len(FEATURES))
    return packed.reshape(len(rows), len(AGE_BANDS), len(FEATURES))

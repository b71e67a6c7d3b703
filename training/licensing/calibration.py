"""Turns trained outputs into probabilities that match the rates that were seen."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import brentq, minimize_scalar

from patent_spark.licensing.models.curves import ProportionalHazards
from patent_spark.licensing.models.fitted import FittedModel
from patent_spark.licensing.models.networks import Network
from training.distributed.process_group import ProcessGroup
from training.licensing.context import TrainingContext
from training.licensing.risk_sets import breslow_baseline, partial_likelihood

SLOPES = (0.1, 1.5)
MAX_SHIFT = 40.0


def proportional_hazards(context: TrainingContext, network: Network) -> FittedModel:
    """The model whose log hazard ratio is the network's output, with Breslow's baseline."""
    log_risk = context.train.outputs([network])[:, 0]
    centre = float(log_risk.mean())
    baseline = breslow_baseline(log_risk - centre, context.train.labels)
    return FittedModel(context.shape, [network], ProportionalHazards(*baseline, centre))


def validation_slope(context: TrainingContext, scores: np.ndarray) -> float:
    """The factor that best makes validation `scores` log hazard ratios; under 1 if overfitted."""

    def loss(slope: float) -> float:
        fit = partial_likelihood(
            slope * scores, context.validation.labels, ProcessGroup(), context.days
        )
        return fit.loss + 2 * (slope - 1) ** 2  # a prior, for when there are few events

    return float(minimize_scalar(loss, bounds=SLOPES, options={"xatol": 1e-3}).x)


def matching_shift(expected: Callable[[float], float], observed: float) -> float:
    """The shift at which the rising function `expected` reaches `observed`, or comes nearest."""
    if expected(MAX_SHIFT) <= observed:
        return MAX_SHIFT
    return float(
        brentq(lambda s: np.log(expected(s) / observed + 1e-300), -MAX_SHIFT, MAX_SHIFT, xtol=1e-4)
    )

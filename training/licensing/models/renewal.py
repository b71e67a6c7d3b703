"""For lapses: a network moves the log odds of a lapse at each of the three anniversaries."""

import numpy as np
import torch
from scipy.optimize import minimize_scalar

from patent_spark.licensing.models.curves import Anniversaries
from patent_spark.licensing.models.fitted import FittedModel
from training.licensing.calibration import SLOPES
from training.licensing.context import TrainingContext
from training.licensing.fee_decisions import LapseLikelihood, intercepts
from training.licensing.loop import train_network


def fit(context: TrainingContext) -> FittedModel:
    network, labels = context.new_tower(heads=1), context.train.labels
    likelihood = LapseLikelihood(intercepts(np.zeros(len(labels.event)), labels))
    train_network(context, "renewal", network, likelihood)
    scores, held_out = (split.outputs([network]) for split in (context.train, context.validation))
    centred = torch.from_numpy(held_out - scores.mean())

    def loss(slope: float) -> float:
        """With a prior, for when there are few lapses."""
        return (
            float(likelihood(slope * centred, context.validation.labels)[0]) + 2 * (slope - 1) ** 2
        )

    slope = float(minimize_scalar(loss, bounds=SLOPES, options={"xatol": 1e-3}).x)
    curve = Anniversaries.fitted(slope, intercepts(slope * scores[:, 0], labels))
    return FittedModel(context.shape, [network], curve)

"""For lapses: every patent gets the usual rate of each anniversary. `renewal` has to beat this."""

import numpy as np

from patent_spark.licensing.models.curves import Anniversaries
from patent_spark.licensing.models.fitted import FittedModel
from patent_spark.licensing.models.networks import Linear
from training.licensing.context import TrainingContext
from training.licensing.fee_decisions import intercepts


def fit(context: TrainingContext) -> FittedModel:
    labels = context.train.labels
    curve = Anniversaries.fitted(0.0, intercepts(np.zeros(len(labels.event)), labels))
    return FittedModel(context.shape, [Linear(context.shape, 0)], curve)

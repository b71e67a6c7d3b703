"""Keeps the history from moving the overall level of the scores as the years pass.

Its rates are relative to those of all patents, so they tell who is likelier than others on a day.
But as records pile up and the corpus ages, they lift the average patent more and more. That lift
needs no labels, so it is measured up to the records' end, and taken out.
"""

from dataclasses import replace

import numpy as np

from patent_spark.licensing.history.layout import FEATURES
from patent_spark.licensing.models.fitted import FittedModel, Level
from patent_spark.licensing.models.inputs import Inputs

GROUP_PATENTS = 5_000
FROM_RECORDS = slice(FEATURES.index("inventors"))  # the others are on the patent's face


def level_of(model: FittedModel, newcomers: Inputs) -> Level:
    """What undoes the lift. Each group of patents sets it from its last day on, never earlier."""
    assert newcomers.day is not None
    without = newcomers.history.clone()
    without[:, FROM_RECORDS] = np.nan  # which the networks take as typical
    chances = [model.predict(i)["p_3y"] for i in (newcomers, replace(newcomers, history=without))]
    groups = np.array_split(np.arange(len(newcomers)), max(1, len(newcomers) // GROUP_PATENTS))
    lifts = np.log([chances[0][group].sum() / chances[1][group].sum() for group in groups])
    return Level(
        [int(newcomers.day[group[-1]]) for group in groups], (lifts.mean() - lifts).tolist()
    )

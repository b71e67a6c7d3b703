"""Keeps the history from moving the overall level of the scores as the years pass.

Its rates are relative to those of all patents, so they tell who is likelier than others on a day.
But as records pile up and the corpus ages, they lift the average patent more and more. That lift
needs no labels, so it is measured up to the records' end, and taken out.
"""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from patent_spark.licensing.features.featuriser import INPUT_COLUMNS
from patent_spark.licensing.history.layout import FEATURES
from patent_spark.licensing.history.stage import worker_history
from patent_spark.licensing.models.fitted import FittedModel, Level
from patent_spark.licensing.models.inputs import Inputs
from patent_spark.platform.tables import Table

SAMPLE_PATENTS, GROUP_PATENTS = 150_000, 5_000
FROM_RECORDS = slice(FEATURES.index("inventors"))  # the others are on the patent's face


@dataclass(frozen=True)
class Newcomers:
    """Where to find patents of every year, each as on its first day."""

    features: Table
    version: int
    patents: int
    history: Path
    origin: str
    training_end: int  # the day on which the training labels are censored

    def inputs(self, model: FittedModel) -> Inputs:
        """A sample, in order of that day."""
        history, day = worker_history(self.history), f"{self.origin}_date"
        rows = self.features.query(
            f"SELECT patent_id, filing_date, grant_date, {', '.join(INPUT_COLUMNS)} FROM t "
            f"WHERE shuffle_key < {2**32 * SAMPLE_PATENTS // self.patents} "
            f"AND {day} <= '{np.datetime64(int(history.until), 'D')}' ORDER BY {day}, patent_id",
            self.version,
        )
        return model.inputs(rows, history, self.origin)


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

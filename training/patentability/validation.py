"""Fits the models in each fold, on the executors. A fold fits its own vocabularies and scales."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from patent_spark.patentability.models import Model
from patent_spark.patentability.names import BEST, MODELS
from patent_spark.patentability.sample import COLUMNS, Sample
from patent_spark.patentability.scores import feature_batches
from patent_spark.platform.arrays import positions_in
from patent_spark.platform.tasks import Tasks
from patent_spark.platform.workspace import Workspace
from patent_spark.settings.patentability import PatentabilitySettings
from training.patentability.baseline import BASELINE, BASELINE_ROWS, baseline_scores
from training.patentability.best import fit_best
from training.patentability.folds import LATER, LEFT_OUT, TRAINING, Cohort
from training.patentability.paper import fit_paper_models

Fold = tuple[str, int]  # a scheme and a number
FINAL: Fold = ("final", 0)  # fits on every row
HeldOut = dict[str, dict[str, np.ndarray]]  # by scheme and model; NaN for a row never tested


@dataclass(frozen=True)
class Validation:
    """The work that tasks share. Each reads the labelled rows once, and fits some of the folds."""

    files: list[Path]
    cohort: Cohort
    embedding_width: int
    settings: PatentabilitySettings

    def run(self, workspace: Workspace) -> tuple[dict[str, Model], HeldOut]:
        """The models fitted on all rows, and the scores that each row got while it was held out."""
        schemes = self.cohort.folds
        folds = [FINAL, *((name, n) for name in schemes for n in range(schemes[name].max() + 1))]
        folds += [(BASELINE, 0)] * (LATER in schemes)
        tasks = Tasks(workspace)
        count = min(len(folds), tasks.width)
        shares = tasks.map(self.fit_folds, [folds[n::count] for n in range(count)])
        results = {fold: result for share in shares for fold, result in share.items()}
        models, rows = results.pop(FINAL), len(self.cohort.keys)
        held_out = {s: {name: np.full(rows, np.nan) for name in MODELS} for s in schemes}
        if LATER in schemes:
            held_out[LATER][BASELINE] = results.pop((BASELINE, 0))
        for (scheme, number), scores in results.items():
            for name in MODELS:
                held_out[scheme][name][schemes[scheme] == number] = scores[name]
        return models, held_out

    def fit_folds(self, folds: list[Fold]) -> dict[Fold, Any]:
        """The models for `FINAL`, and for any other fold its rows' scores."""
        keys, parts = [], []
        for rows in self._batches(self.cohort.keys, *COLUMNS):
            keys.append(rows["key"].to_numpy())
            parts.append(Sample.of(rows, self.embedding_width))
        # The order of the files must not reach the models.
        sample, places = Sample.stacked(parts), np.argsort(np.concatenate(keys))
        del parts
        results: dict[Fold, Any] = {}
        for scheme, number in folds:
            if scheme == BASELINE:
                results[scheme, number] = self._baseline()
                continue
            of_row = self.cohort.folds.get(scheme, np.full(len(places), TRAINING))
            training = (of_row != number) & (of_row != LEFT_OUT)
            models = self._fit(sample.take(places[training]), training)
            tested = sample.take(places[of_row == number])
            scores = {name: model.scores(tested) for name, model in models.items()}
            results[scheme, number] = models if (scheme, number) == FINAL else scores
        return results

    def _fit(self, sample: Sample, rows: np.ndarray) -> dict[str, Model]:
        granted = self.cohort.granted[rows]
        models = fit_paper_models(sample, granted, self.settings)
        return models | {BEST: fit_best(sample, granted, self.cohort.known_on[rows])}

    def _baseline(self) -> np.ndarray:
        rng, keys = np.random.default_rng(self.settings.seed), self.cohort.keys
        training, tested = (
            np.sort(
                rng.permutation(np.flatnonzero(self.cohort.folds[LATER] == side))[:BASELINE_ROWS]
            )
            for side in (TRAINING, 0)
        )

        def texts(rows: np.ndarray) -> list[str]:
            found = pa.concat_tables(self._batches(keys[rows], "summary")).sort_by("key")
            return list(found["summary"].fill_null("").to_pylist())

        scores = np.full(len(keys), np.nan)
        granted = self.cohort.granted[training]
        scores[tested] = baseline_scores(texts(training), granted, texts(tested))
        return scores

    def _batches(self, keys: np.ndarray, *columns: str) -> Iterator[pa.Table]:
        for path in self.files:
            for rows in feature_batches(path, "key", *columns):
                yield rows.filter(positions_in(keys, rows["key"].to_numpy()) >= 0)

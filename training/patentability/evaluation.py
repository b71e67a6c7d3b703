"""The figures of `metrics.json`, from the scores that rows got while they were held out."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from patent_spark.patentability.names import BEST, M05, MODELS
from training.metrics.auc import Estimate, auc
from training.patentability.baseline import BASELINE
from training.patentability.folds import GROUPED, LATER, RANDOM, TRAINING, Cohort
from training.patentability.validation import HeldOut

CALIBRATION_BINS = 5
ROC_POINTS = 101
MAX_CLASSES, MIN_CLASS_ROWS = 12, 30


def evaluate(cohort: Cohort, held_out: HeldOut, subclasses: np.ndarray) -> dict[str, Any]:
    """`subclasses` has each row's first IPC subclass, or None."""
    figures: dict[str, dict[str, Any]] = {name: {} for name in (*MODELS, BASELINE)}
    for scheme, scores in held_out.items():
        for name, own in scores.items():
            if area := auc(own, cohort.granted, cohort.folds[scheme]):
                figures[name][scheme] = _bounded("auc", area, cohort, 0) | _fit(own, cohort.granted)
    baseline = figures.pop(BASELINE)
    measured = [scheme for scheme in held_out if scheme in figures[BEST]]
    # Random folds put an applicant's near-copies on both sides, so they choose only if they must.
    fair = [scheme for scheme in measured if scheme in (LATER, GROUPED)] or [RANDOM]
    headline = fair[0]
    within = auc(held_out[headline][BEST], cohort.granted, cohort.applicants)
    return {
        "models": figures,
        # What is left of `best` once the applicant is given: all that a drafter can influence.
        "best_within_applicant": within.value if within and GROUPED in measured else None,
        "baseline": baseline,
        "best_over_baseline": _over_baseline(cohort, held_out),
        "schemes": {scheme: _sizes(cohort, scheme) for scheme in measured},
        "test_from": cohort.test_from,
        "chosen_by": fair,
        "chosen_model": max(MODELS, key=lambda n: sum(figures[n][s]["auc"] for s in fair)),
        "headline_scheme": headline,
        "roc": {name: _roc(own, cohort.granted) for name, own in held_out[headline].items()},
        "by_class": _by_class(held_out[RANDOM], cohort.granted, subclasses),
    }


def _bounded(name: str, estimate: Estimate, cohort: Cohort, least: int) -> dict[str, float]:
    figures = {name: estimate.value}
    for kind, clusters in (("", None), ("_applicant", cohort.applicants)):
        low, high = np.clip(estimate.interval(clusters), least, 1).tolist()
        figures |= {f"{name}{kind}_low": low, f"{name}{kind}_high": high}
    return figures


def _fit(scores: np.ndarray, granted: np.ndarray) -> dict[str, Any]:
    """How well the scores serve as probabilities."""
    scored = np.isfinite(scores)
    scores, granted = scores[scored], granted[scored]
    bins = np.array_split(np.argsort(scores, kind="stable"), min(CALIBRATION_BINS, len(scores)))
    points = [
        {"rows": len(b), "predicted": scores[b].mean(), "observed": granted[b].mean()} for b in bins
    ]
    gap = sum(point["rows"] * abs(point["predicted"] - point["observed"]) for point in points)
    return {
        "rows": len(scores),
        "brier": np.mean((scores - granted) ** 2),
        "calibration_error": gap / len(scores),
        "calibration": points,
    }


def _over_baseline(cohort: Cohort, held_out: HeldOut) -> dict[str, float] | None:
    """On the rows that both scored."""
    if LATER not in held_out:
        return None
    baseline = held_out[LATER][BASELINE]
    best = np.where(np.isfinite(baseline), held_out[LATER][BEST], np.nan)
    one, other = (auc(own, cohort.granted, cohort.folds[LATER]) for own in (best, baseline))
    return _bounded("difference", one - other, cohort, -1) if one and other else None


def _sizes(cohort: Cohort, scheme: str) -> dict[str, Any]:
    folds = cohort.folds[scheme]
    tested = folds > TRAINING
    return {
        "folds": int(folds.max()) + 1,
        "rows": int(tested.sum()),
        "granted_share": cohort.granted[tested].mean(),
        "earlier_rows": int((folds == TRAINING).sum()),
    }


def _roc(scores: np.ndarray, granted: np.ndarray) -> list[float]:
    """The true positive rate at evenly spaced false positive rates."""
    from sklearn.metrics import roc_curve

    scored = np.isfinite(scores)
    false_rate, true_rate, _ = roc_curve(granted[scored], scores[scored])
    return list(
        np.nan_to_num(np.interp(np.linspace(0, 1, ROC_POINTS), false_rate, true_rate)).round(4)
    )


def _by_class(
    scores: Mapping[str, np.ndarray], granted: np.ndarray, subclasses: np.ndarray
) -> list[dict[str, Any]]:
    """Whether a score means the same in each of the largest subclasses."""
    rows = pd.DataFrame({"subclass": subclasses, "granted": granted})
    figures = {"rows": ("granted", "size"), "granted_share": ("granted", "mean")}
    for name in (M05, BEST):
        rows[name], rows[f"{name}_brier"] = scores[name], (scores[name] - granted) ** 2
        figures |= {column: (column, "mean") for column in (name, f"{name}_brier")}
    classes = rows.groupby("subclass", as_index=False).agg(**figures)
    largest = classes[classes.rows >= MIN_CLASS_ROWS].nlargest(MAX_CLASSES, "rows")
    return list(largest.to_dict("records"))

"""Every figure of `metrics.json`, from the test patents and each model's probabilities."""

from collections.abc import Mapping
from itertools import combinations
from typing import Any

import numpy as np

from patent_spark.licensing.horizons import HORIZONS
from patent_spark.settings.sections import EvaluateSettings
from training.licensing.cohort import Cohort
from training.metrics import censored
from training.metrics.bootstrap import bootstrap_recall, paired_p_value, percentile_interval
from training.metrics.concordance import concordance_index
from training.metrics.recall import Ranking, recall_at

PERCENTS = (1, 5, 10, 20, 30)
HEADLINE = PERCENTS.index(10)
C_INDEX_HORIZON = list(HORIZONS).index("3y")
# The suffix of each kind of interval: patents resampled one by one, or whole assignees.
RESAMPLING = {"": "patents", "_owner": "owners"}

Figures = dict[str, float | None]


def evaluate(
    cohort: Cohort, models: Mapping[str, np.ndarray], settings: EvaluateSettings
) -> dict[str, Any]:
    """`models` holds probabilities of shape (horizons, patents). What is unknown is None."""
    event, duration = cohort.event, cohort.duration_days
    reached = np.array([censored.is_observed(event, duration, days) for days in HORIZONS.values()])
    positives = (
        np.array([event & (duration <= days) for days in HORIZONS.values()]) & reached[:, None]
    )
    # Equal scores stand for a random order: ties are averaged over all their orders.
    baselines = {"random": np.ones(len(event)), "owner_rate": cohort.owner_rate}
    scores = {**models, **{n: np.broadcast_to(s, positives.shape) for n, s in baselines.items()}}

    recalls = {name: _recalls(score, positives) for name, score in scores.items()}
    resampled = {
        suffix: bootstrap_recall(
            scores, positives, PERCENTS, settings.resamples, settings.seed, unit
        )
        for suffix, unit in zip(RESAMPLING, (None, cohort.owner), strict=True)
    }
    figures = {
        name: _recall_figures(
            recalls[name], {suffix: draws[name] for suffix, draws in resampled.items()}
        )
        | _ranking_figures(cohort, score, reached)
        for name, score in scores.items()
    }
    for name, probabilities in models.items():
        figures[name] |= _probability_figures(cohort, probabilities, reached)
    return {
        "horizons": {
            name: {
                "status": "observed" if seen else "not observed",
                "events": int(hits.sum()) if seen else None,
            }
            for name, seen, hits in zip(HORIZONS, reached, positives, strict=True)
        },
        "models": {name: figures[name] for name in models},
        "baselines": {name: figures[name] for name in baselines},
        "pairwise": _pairwise(recalls, resampled, positives.any(axis=1)),
        "calibration": {
            name: {
                horizon: censored.calibration_by_decile(event, duration, own[index], days)
                for index, (horizon, days) in enumerate(HORIZONS.items())
                if reached[index]
            }
            for name, own in models.items()
        },
        "groups": {
            kind: {
                name: _group(cohort, models, positives, rows)
                for name, rows in masks.items()
                if rows.any()
            }
            for kind, masks in cohort.groups.items()
        },
    }


def _recalls(score: np.ndarray, positives: np.ndarray) -> np.ndarray:
    """(horizons, percents)"""
    pairs = zip(score, positives, strict=True)
    return np.array([Ranking(own, hits[None]).recall(PERCENTS)[0, :, 0] for own, hits in pairs])


def _recall_figures(recalls: np.ndarray, resampled: Mapping[str, np.ndarray]) -> Figures:
    """Lift is precision over the base rate, which is recall over K."""
    figures: Figures = {}
    for row, horizon in enumerate(HORIZONS):
        for column, percent in enumerate(PERCENTS):
            values = {"": None if np.isnan(recalls[row, column]) else float(recalls[row, column])}
            for suffix, draws in resampled.items():
                low, high = percentile_interval(draws[row, column]) or (None, None)
                values |= {f"{suffix}_low": low, f"{suffix}_high": high}
            for suffix, value in values.items():
                figures[f"recall_at_{percent}_{horizon}{suffix}"] = value
                figures[f"lift_at_{percent}_{horizon}{suffix}"] = value and value * 100 / percent
    return figures


def _ranking_figures(cohort: Cohort, score: np.ndarray, reached: np.ndarray) -> Figures:
    figures = {"c_index": _c_index(cohort.event, cohort.duration_days, score)}
    for own, (name, days), seen in zip(score, HORIZONS.items(), reached, strict=True):
        figures[f"auc_{name}"] = (
            censored.dynamic_auc(cohort.event, cohort.duration_days, own, days) if seen else None
        )
    return figures


def _c_index(event: np.ndarray, duration: np.ndarray, score: np.ndarray) -> float | None:
    """On logarithms, since the tolerance for ties is absolute and the scores are small."""
    return concordance_index(event, duration, np.log(score[C_INDEX_HORIZON] + 1e-300))


def _probability_figures(cohort: Cohort, probabilities: np.ndarray, reached: np.ndarray) -> Figures:
    figures: Figures = {}
    labels = (cohort.event, cohort.duration_days)
    for own, (name, days), seen in zip(probabilities, HORIZONS.items(), reached, strict=True):
        figures[f"mean_predicted_{name}"] = float(own.mean())
        figures[f"observed_{name}"] = (
            float(1 - censored.kaplan_meier(*labels, days)[days]) if seen else None
        )
        figures[f"brier_{name}"] = censored.brier_score(*labels, own, days) if seen else None
    return figures


def _pairwise(
    recalls: Mapping[str, np.ndarray],
    resampled: Mapping[str, Mapping[str, np.ndarray]],
    usable: np.ndarray,
) -> list[dict[str, Any]]:
    """Differences in Recall@10%, averaged over the horizons that have events."""
    rows = []
    for first, second in combinations(recalls if usable.any() else (), 2):
        observed = float((recalls[first] - recalls[second])[usable, HEADLINE].mean())
        row: dict[str, Any] = {"first": first, "second": second, "difference": observed}
        for suffix, draws in resampled.items():
            differences = (draws[first] - draws[second])[usable, HEADLINE].mean(axis=0)
            interval = percentile_interval(differences)
            p_value = paired_p_value(differences, observed) if interval else None
            row[RESAMPLING[suffix]] = {"interval": interval, "p_value": p_value}
        rows.append(row)
    return rows


def _group(
    cohort: Cohort, models: Mapping[str, np.ndarray], positives: np.ndarray, rows: np.ndarray
) -> dict[str, Any]:
    """Each model's figures when only these patents are ranked."""
    event, duration = cohort.event[rows], cohort.duration_days[rows]
    figures = {
        name: {"c_index": _c_index(event, duration, score[:, rows])}
        | {
            f"recall_at_10_{horizon}": recall_at(own[rows], hits[rows], 10)
            for horizon, own, hits in zip(HORIZONS, score, positives, strict=True)
        }
        for name, score in models.items()
    }
    return {"patents": int(rows.sum()), "events": int(event.sum()), "models": figures}

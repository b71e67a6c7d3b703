"""Whether a challenger takes the champion's place."""

import math
from dataclasses import dataclass, field
from datetime import date
from typing import Any

import numpy as np
from pyspark.sql import functions as F

from patent_spark.licensing.findings import SIGNIFICANCE, headline_horizon
from patent_spark.licensing.history.stage import current_history
from patent_spark.licensing.horizons import PROBABILITY_COLUMNS
from patent_spark.licensing.scoring.in_spark import predict_test
from patent_spark.licensing.scoring.stage import features_for
from patent_spark.licensing.study import Study
from patent_spark.platform.console import step
from patent_spark.platform.workspace import Workspace
from patent_spark.records.dates import FIRST_PATENT
from patent_spark.settings import Settings
from patent_spark.settings.sections import RetrainSettings
from training.licensing.cohort import Cohort, read_cohort, read_predictions, studied_features
from training.licensing.evaluation import evaluate
from training.licensing.registry import workspace_bundle


@dataclass(frozen=True)
class Verdict:
    promote: bool
    reasons: list[str]
    figures: dict[str, Any] = field(default_factory=dict)


def judge(workspace: Workspace, settings: Settings, study: Study, champion: Any) -> Verdict:
    """Compare on the challenger's test patents, less any that the champion learnt from."""
    cohort = read_cohort(studied_features(workspace, study))
    models = {"challenger": read_predictions(workspace.table("predictions"), study.best)}
    if champion is not None:
        if champion.tags["origin"] != study.provenance.origin:
            return Verdict(
                False, ["The two count from different origins. Use `promote` to switch."]
            )
        start = max(
            date.fromisoformat(champion.tags["test_from"]),
            study.provenance.labels.timeline.test_from,
        )
        if study.provenance.tested_on:  # a hash keeps the same patents out of every training
            start = FIRST_PATENT
        unseen = cohort.grant_date >= np.datetime64(start)
        if not unseen.any():
            return Verdict(
                False, ["The champion has learnt from all of the challenger's test patents."]
            )
        cohort = cohort.subset(unseen)
        models = {
            "challenger": models["challenger"][:, unseen],
            "champion": _champion_predictions(workspace, settings, study, champion, start),
        }
    return decide(cohort, models, settings)


def decide(cohort: Cohort, models: dict[str, np.ndarray], settings: Settings) -> Verdict:
    """`models` has the probabilities of the `challenger`, and of the `champion` if there is one."""
    metrics = evaluate(cohort, models, settings.evaluate)
    horizon = headline_horizon(metrics)
    if horizon is None:
        return Verdict(False, ["No horizon has observed events among the patents to judge on."])
    own = metrics["models"]["challenger"]
    figures = {
        "patents": len(cohort.event),
        "horizon": horizon,
        "events": metrics["horizons"][horizon]["events"],
        "predicted_over_observed": own[f"mean_predicted_{horizon}"] / own[f"observed_{horizon}"],
    }
    findings = [_is_calibrated(figures, settings.retrain)]
    if "champion" in models:
        pair = metrics["pairwise"][0]
        figures |= {"recall_at_10_difference": pair["difference"], **pair["owners"]}
        findings.append(
            _is_no_worse(pair["difference"], pair["owners"]["p_value"], settings.retrain)
        )
    return Verdict(
        all(passed for passed, _ in findings), [reason for _, reason in findings], figures
    )


def _is_calibrated(figures: dict[str, Any], limits: RetrainSettings) -> tuple[bool, str]:
    """The limit is widened by two standard errors of the count of events."""
    ratio = figures["predicted_over_observed"]
    limit = limits.max_miscalibration * math.exp(2 / math.sqrt(figures["events"]))
    passed = 1 / limit <= ratio <= limit
    return passed, (
        f"{'Calibrated' if passed else 'Not calibrated'}: it predicts {ratio:.2f} times the events "
        f"seen within {figures['horizon']}, where {1 / limit:.2f} to {limit:.2f} is allowed."
    )


def _is_no_worse(
    difference: float, p_value: float | None, limits: RetrainSettings
) -> tuple[bool, str]:
    clear = p_value is not None and p_value < SIGNIFICANCE
    passed = difference >= 0 or (not clear and -difference <= limits.max_recall_drop)
    return passed, (
        f"{'No worse' if passed else 'Worse'} than the champion: Recall@10% differs by "
        f"{100 * difference:+.1f} points (p = {p_value or math.nan:.3f}, by owner)."
    )


def _champion_predictions(
    workspace: Workspace, settings: Settings, study: Study, champion: Any, start: date
) -> np.ndarray:
    bundle = workspace_bundle(workspace, champion)
    features = studied_features(workspace, study)
    wanted = features.where((F.col("split") == "test") & (F.col("grant_date") >= start))
    with step("Predicting the same patents with the champion"):
        inputs = features_for(workspace, settings, bundle, start)
        history, origin = current_history(workspace, settings), champion.tags["origin"]
        predictions = predict_test(
            inputs, {"champion": bundle / "model"}, history, origin, study.provenance.tested_on
        )
        rows = predictions.join(wanted.select("patent_id"), "patent_id", "left_semi").toArrow()
    ordered = rows.sort_by("patent_id")
    return np.stack([ordered[column].to_numpy() for column in PROBABILITY_COLUMNS])

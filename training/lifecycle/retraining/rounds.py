"""The steps of one scheduled run. Each adds what it found to the run's summary."""

from typing import Any

from patent_spark.errors import Refused, UserError
from patent_spark.licensing.features.stage import current_featuriser
from patent_spark.licensing.labels.summary import current_labels
from patent_spark.licensing.study import Study
from patent_spark.platform.workspace import Workspace
from patent_spark.settings import Settings
from training.licensing.champion_scores import score_with
from training.licensing.registry import register
from training.lifecycle.registry import champion_version, set_champion, set_tag
from training.lifecycle.retraining.checks import data_problems
from training.lifecycle.retraining.contest import judge
from training.lifecycle.retraining.drift import feature_drift, score_drift
from training.lifecycle.retraining.memory import Processed, mark_processed
from training.lifecycle.tracking import tracking

Summary = dict[str, Any]


def check_data(workspace: Workspace, settings: Settings, summary: Summary) -> None:
    """Raises `Refused` if the labelled data looks broken."""
    labels = current_labels(workspace, settings).labels
    summary |= {"simulated": labels.simulated, "timeline": labels.as_json()["timeline"]}
    data_end, accepted = labels.timeline.data_end, Processed.load(workspace, settings)
    if not settings.retrain.check_data or accepted.has_accepted(workspace, settings):
        return
    if problems := data_problems(workspace, settings, data_end, accepted):
        raise Refused(
            f"{' '.join(problems)} Nothing was trained. Ingest the missing or corrected files, or "
            "if the data is right, run once with --set retrain.check_data=false."
        )


def choose_champion(workspace: Workspace, settings: Settings, summary: Summary) -> bool:
    """Register the challenger with the verdict as its tags. If it won, it becomes the champion."""
    study = Study.current(workspace, settings)
    with tracking(workspace) as tracker:
        champion = champion_version(tracker, summary["model"])
        challenger = register(workspace, settings, tracker, study)
        if champion and str(champion.version) == str(challenger.version):
            # An earlier run got this far, or `promote` did.
            promoted, reasons = True, [champion.tags.get("reasons", "It was already the champion.")]
        else:
            verdict = judge(workspace, settings, study, champion)
            promoted, reasons, summary["comparison"] = (
                verdict.promote,
                verdict.reasons,
                verdict.figures,
            )
            tags = {
                "decision": "promoted" if promoted else "rejected",
                "reasons": " ".join(reasons),
            }
            for key, value in tags.items():
                set_tag(tracker, challenger, key, value)
            if promoted:
                set_champion(tracker, challenger)
    summary |= {"challenger_version": int(challenger.version), "reasons": reasons}
    if not (promoted or champion):
        raise Refused(
            f"There is no champion, and the first model is not fit to be one. "
            f"{' '.join(reasons)} `patent-spark promote` makes it the champion all the same."
        )
    return promoted


def rescore(workspace: Workspace, settings: Settings, summary: Summary) -> None:
    """Score with the champion, measure the drift, and remember the data as dealt with."""
    scores = workspace.table("scores")
    before = scores.last_commit()
    with tracking(workspace) as tracker:
        champion = champion_version(tracker, summary["model"])
        if champion is None:
            raise UserError(f"{summary['model']} has no champion. Run `patent-spark run PATH`.")
        summary["champion_version"] = int(champion.version)
        scored = score_with(workspace, settings, champion)
    shape = current_featuriser(workspace, settings).shape
    summary["drift"] = {
        "features": feature_drift(workspace.table("features"), shape, scored.as_of),
        "scores": score_drift(scores, before.version, scores.open().version()) if before else None,
    }
    mark_processed(workspace, settings, champion, scored.as_of)

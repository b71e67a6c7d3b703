"""The steps of one scheduled run. Each adds what it found to the run's summary."""

from typing import Any

from patent_spark.errors import Refused
from patent_spark.licensing.features.stage import current_featuriser
from patent_spark.licensing.labels.summary import current_labels
from patent_spark.licensing.study import Study
from patent_spark.platform.workspace import Workspace
from patent_spark.settings import Settings
from training.licensing.champion_scores import score_with
from training.licensing.registry import register
from training.licensing.retraining.checks import data_problems
from training.licensing.retraining.contest import judge
from training.licensing.retraining.drift import feature_drift, score_drift
from training.licensing.retraining.memory import last_settled, settle
from training.registry import champion_version, crown, set_tag
from training.tracking import tracking

Summary = dict[str, Any]


def check_data(workspace: Workspace, settings: Settings, summary: Summary) -> None:
    """Raises `Refused` if the labelled data looks broken."""
    labels = current_labels(workspace, settings).labels
    summary |= {"simulated": labels.simulated, "timeline": labels.as_json()["timeline"]}
    data_end, settled = labels.timeline.data_end, last_settled(workspace, summary["model"])
    if settings.retrain.check_data and (
        problems := data_problems(workspace, settings, data_end, settled)
    ):
        raise Refused(
            f"{' '.join(problems)} Nothing was trained. Ingest the missing or corrected files, or "
            "if the data is right, run once with --set retrain.check_data=false."
        )


def choose_champion(workspace: Workspace, settings: Settings, summary: Summary) -> None:
    """Register the challenger with the verdict as its tags, and move the alias if it won."""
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
                crown(tracker, challenger)
    summary |= {"challenger_version": int(challenger.version), "reasons": reasons}
    if not (promoted or champion):
        raise Refused(
            f"There is no champion, and the first model is not fit to be one. "
            f"{' '.join(reasons)} `patent-spark promote` makes it the champion all the same."
        )
    summary["outcome"] = "promoted" if promoted else "kept"


def rescore(workspace: Workspace, settings: Settings, summary: Summary) -> None:
    """Score with the champion, measure the drift, and remember the data as dealt with."""
    scores = workspace.table("scores")
    before = scores.last_commit()
    with tracking(workspace) as tracker:
        scored = score_with(workspace, settings, champion_version(tracker, summary["model"]))
    shape = current_featuriser(workspace, settings).shape
    summary["champion_version"] = scored.model_version
    summary["drift"] = {
        "features": feature_drift(workspace.table("features"), shape, scored.as_of),
        "scores": score_drift(scores, before.version, scores.open().version()) if before else None,
    }
    settle(workspace, summary["model"], str(scored.as_of))

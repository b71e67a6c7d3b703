"""The scheduled job. Its standard output is one line of JSON that says what happened."""

import json
import sys
from contextlib import redirect_stdout
from datetime import UTC, datetime
from typing import Any

from jobs import ingest
from jobs.cli import Job, submit
from patent_spark.errors import Busy, Refused, one_line
from patent_spark.licensing.study import model_name
from patent_spark.patentability.provenance import scores_are_current
from patent_spark.platform.console import say, stage
from patent_spark.platform.files import write_json
from patent_spark.platform.lock import locked
from training.licensing.models import check_model_names
from training.licensing.retraining.memory import data_identity, last_settled

OUTCOMES: dict[type, str] = {Busy: "busy", Refused: "refused"}


def run(job: Job) -> None:
    started = datetime.now(UTC).isoformat(timespec="seconds")
    model = model_name(job.settings.label.event, job.settings)
    summary: dict[str, Any] = {"outcome": "failed", "model": model, "started": started}
    try:
        with locked(job.workspace), redirect_stdout(sys.stderr):
            _retrain(job, summary)
    except Exception as error:
        summary |= {"outcome": OUTCOMES.get(type(error), "failed"), "reasons": [one_line(error)]}
        raise
    finally:
        say(json.dumps(summary))
        if summary["outcome"] != "busy" and job.workspace.exists():
            write_json(job.workspace.root / "reports" / "retrain.json", summary)


def _retrain(job: Job, summary: dict[str, Any]) -> None:
    workspace = job.workspace
    check_model_names(job.settings.train.models)
    with stage("ingest"):
        ingest.run(job)
    has_scores = scores_are_current(workspace) is not None
    has_patents = workspace.table("patents").row_count() > 0
    has_records = workspace.table("conveyances").row_count() > 0
    if (
        workspace.table("applications").exists()
        and not has_records
        and (has_scores or not has_patents)
    ):
        # There is nothing to learn licensing from.
        _update_patentability(job, summary)
        summary["outcome"] = summary["patentability"]["outcome"]
        return
    refusal = None
    try:
        _retrain_licensing(job, summary)
    except Refused as error:  # says nothing against the applications
        refusal = error
    if has_scores:
        _update_patentability(job, summary)
    if refusal:
        raise refusal


def _update_patentability(job: Job, summary: dict[str, Any]) -> None:
    if scores_are_current(job.workspace):
        summary["patentability"] = {"outcome": "unchanged"}
        return
    from training.patentability.stage import update_patentability

    with stage("patentability"):
        metrics = update_patentability(job.workspace, job.settings)
    shown = ("simulated", "chosen_model", "registered_versions", "summary")
    summary["patentability"] = {"outcome": "promoted"} | {name: metrics[name] for name in shown}


def _retrain_licensing(job: Job, summary: dict[str, Any]) -> None:
    workspace, settings = job.workspace, job.settings
    if last_settled(workspace, summary["model"]).get("identity") == data_identity(workspace):
        summary |= {"outcome": "unchanged", "reasons": ["No patent or conveyance has changed."]}
        return
    # Imported only now: they take seconds, which a run with nothing to do should not.
    from jobs import evaluate, features, label, train
    from training.licensing.retraining import rounds
    from training.registry import check_registry

    train.check(job)
    check_registry(workspace, summary["model"])
    with stage("label"):
        label.run(job)
        rounds.check_data(workspace, settings, summary)
    with stage("features"):
        features.run(job)
    with stage("train"):
        train.run(job)
    with stage("evaluate"):
        evaluate.run(job)
    with stage("compare"):
        rounds.choose_champion(workspace, settings, summary)
    with stage("score"):
        rounds.rescore(workspace, settings, summary)


if __name__ == "__main__":
    submit("retrain")

"""The scheduled job. Its standard output is one line of JSON that says what happened."""

import json
import sys
from contextlib import redirect_stdout
from datetime import UTC, datetime
from typing import Any

from jobs import ingest
from jobs.cli import submit
from jobs.job import Job
from patent_spark.damage import check_for_damage
from patent_spark.errors import Busy, Refused, one_line
from patent_spark.licensing.study import model_name
from patent_spark.patentability.provenance import scores_are_current
from patent_spark.platform.console import stage
from patent_spark.platform.files import write_json
from patent_spark.platform.interrupts import MESSAGE, on_interrupt
from patent_spark.platform.kept_settings import kept_events
from training.licensing.models import check_model_names
from training.lifecycle.retraining.memory import Processed
from training.lifecycle.retraining.rounds import Summary

OUTCOMES: dict[type, str] = {Busy: "busy", Refused: "refused"}
FINISHED = ("unchanged", "kept", "promoted")  # of several events, the last of these is reported


def run(job: Job) -> None:
    started, results = datetime.now(UTC).isoformat(timespec="seconds"), sys.stdout
    model = model_name(kept_events(job.workspace)[0], job.settings)
    summary: Summary = {"outcome": "failed", "model": model, "started": started}

    def report(**ending: Any) -> None:
        summary.update(ending)
        print(json.dumps(summary), file=results, flush=True)
        if summary["outcome"] != "busy" and job.workspace.exists():
            write_json(job.workspace.root / "reports" / "retrain.json", summary)

    try:
        with (
            on_interrupt(lambda: report(outcome="interrupted", reasons=[MESSAGE])),
            redirect_stdout(sys.stderr),
            job.writing() as job,
        ):
            _retrain(job, summary)
    except Exception as error:
        report(outcome=OUTCOMES.get(type(error), "failed"), reasons=[one_line(error)])
        raise
    report()


def _retrain(job: Job, summary: Summary) -> None:
    workspace = job.workspace
    summary["model"] = model_name(job.settings.label.events[0], job.settings)
    check_model_names(job.settings.train.models)
    check_for_damage(workspace)
    with stage("ingest"):
        ingest.run(job)
    has_scores = scores_are_current(workspace) is not None
    has_patents = workspace.table("patents").row_count() > 0
    has_records = (
        workspace.table("conveyances").row_count() > 0 or workspace.table("fee_events").exists()
    )
    if (
        workspace.table("applications").exists()
        and not has_records
        and (has_scores or not has_patents)
    ):
        # There is nothing to learn licensing from.
        _update_patentability(job, summary)
        summary["outcome"] = summary["patentability"]["outcome"]
        return
    refusals = _retrain_each_event(job, summary)
    if has_scores:
        _update_patentability(job, summary)
    if refusals:
        raise Refused(" ".join(refusals))


def _retrain_each_event(job: Job, summary: Summary) -> list[str]:
    """Returns the refusals: one says nothing against the other events, or the applications."""
    events, refusals = job.by_event(), []
    if len(events) == 1:
        summaries = {job.settings.label.event: summary}
    else:
        summaries = summary["events"] = {}
    for own in events:
        event = own.settings.label.event
        found = summaries.setdefault(event, {"model": model_name(event, own.settings)})
        try:
            found["outcome"] = _retrain_event(own, found)
        except Refused as error:
            found |= {"outcome": "refused", "reasons": [str(error)]}
            refusals.append(str(error) if len(events) == 1 else f"{event}: {error}")
    if not refusals:
        summary["outcome"] = max((s["outcome"] for s in summaries.values()), key=FINISHED.index)
    return refusals


def _retrain_event(job: Job, summary: Summary) -> str:
    """Returns the outcome."""
    workspace, settings = job.workspace, job.settings
    processed = Processed.load(workspace, settings)
    is_chosen = processed.covers(workspace, settings)
    if is_chosen and processed.is_scored(workspace, settings):
        summary["reasons"] = ["No patent, record or setting has changed."]
        return "unchanged"
    # Imported only now: they take seconds, which a run with nothing to do should not.
    from jobs import evaluate, features, label, train
    from training.lifecycle.registry import check_registry
    from training.lifecycle.retraining import rounds

    train.check(job)
    check_registry(workspace, summary["model"])
    with stage("label"):
        label.run(job)
        rounds.check_data(workspace, settings, summary)
    with stage("features"):
        features.run(job)
    if is_chosen:
        promoted, summary["reasons"] = False, ["The champion had not yet scored this data."]
    else:
        with stage("train"):
            train.run(job)
        with stage("evaluate"):
            evaluate.run(job)
        with stage("compare"):
            promoted = rounds.choose_champion(workspace, settings, summary)
    with stage("score"):
        rounds.rescore(workspace, settings, summary)
    return "promoted" if promoted else "kept"


def _update_patentability(job: Job, summary: Summary) -> None:
    if scores_are_current(job.workspace):
        summary["patentability"] = {"outcome": "unchanged"}
        return
    from training.patentability.stage import update_patentability

    with stage("patentability"):
        metrics = update_patentability(job.workspace, job.settings)
    shown = ("simulated", "chosen_model", "registered_versions", "summary")
    summary["patentability"] = {"outcome": "promoted"} | {name: metrics[name] for name in shown}


if __name__ == "__main__":
    submit("retrain")

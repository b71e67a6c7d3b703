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
from patent_spark.platform.console import say, stage
from patent_spark.platform.files import write_json
from patent_spark.platform.lock import locked
from training.licensing.models import check_model_names
from training.licensing.retraining.memory import data_identity, last_settled

OUTCOMES: dict[type, str] = {Busy: "busy", Refused: "refused"}


def run(job: Job) -> None:
    started = datetime.now(UTC).isoformat(timespec="seconds")
    model = model_name(job.settings.label.event)
    summary: dict[str, Any] = {"outcome": "failed", "model": model, "started": started}
    try:
        with locked(job.workspace), redirect_stdout(sys.stderr):
            _retrain(job, summary)
    except Exception as error:
        summary |= {"outcome": OUTCOMES.get(type(error), "failed"), "reasons": [one_line(error)]}
        raise
    finally:
        say(json.dumps(summary))
        if summary["outcome"] != "busy":
            write_json(job.workspace.root / "reports" / "retrain.json", summary)


def _retrain(job: Job, summary: dict[str, Any]) -> None:
    workspace, settings = job.workspace, job.settings
    check_model_names(settings.train.models)
    with stage("ingest"):
        ingest.run(job)
    if last_settled(workspace, summary["model"]).get("identity") == data_identity(workspace):
        summary |= {"outcome": "unchanged", "reasons": ["No patent or conveyance has changed."]}
        return
    # Imported only now: they take seconds, which a run with nothing to do should not.
    from jobs import evaluate, features, label, train
    from training.licensing.retraining import rounds

    train.check(job)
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

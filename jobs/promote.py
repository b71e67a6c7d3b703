"""Register the model that was chosen on validation, and make it the champion."""

from jobs.cli import submit
from jobs.job import Job
from patent_spark.licensing.study import Study
from patent_spark.platform.console import say, step
from training.licensing.evaluation_stage import require_tracked
from training.licensing.registry import register
from training.lifecycle.registry import set_champion
from training.lifecycle.retraining.memory import mark_processed
from training.lifecycle.tracking import tracking


def run(job: Job) -> None:
    study = Study.current(job.workspace, job.settings)
    with step("Registering the model"), tracking(job.workspace) as tracker:
        require_tracked(tracker, study)
        version = register(job.workspace, job.settings, tracker, study)
        # First, so that after a kill `retrain` sees that the scores may be another model's.
        data_end = study.provenance.labels.timeline.data_end
        mark_processed(job.workspace, job.settings, version, data_end)
        set_champion(tracker, version)
    say(f"Champion: {study.best}, as version {version.version} of {version.name}")


if __name__ == "__main__":
    submit("promote")

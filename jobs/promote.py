"""Register the model that was chosen on validation, and make it the champion."""

from jobs.cli import Job, submit
from patent_spark.licensing.study import Study
from patent_spark.platform.console import say, step
from training.licensing.evaluation_stage import require_tracked
from training.licensing.registry import register
from training.licensing.retraining.memory import settle
from training.registry import crown
from training.tracking import tracking


def run(job: Job) -> None:
    study = Study.current(job.workspace, job.settings)
    with step("Registering the model"), tracking(job.workspace) as tracker:
        require_tracked(tracker, study)
        version = register(job.workspace, job.settings, tracker, study)
        crown(tracker, version)
    settle(job.workspace, version.name, str(study.provenance.labels.timeline.data_end))
    say(f"Champion: {study.best}, as version {version.version} of {version.name}")


if __name__ == "__main__":
    submit("promote")

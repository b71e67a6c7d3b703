"""Fit the models on the training patents, stopping early on the validation patents."""

from jobs.cli import submit
from jobs.job import Job
from patent_spark.licensing.findings import number
from patent_spark.platform.console import say, say_table
from training.distributed.launch import check_backend
from training.licensing.models import check_model_names
from training.licensing.training_stage import train_study


def check(job: Job) -> None:
    """What can be refused before any work is done."""
    check_model_names(job.settings.train.models)
    check_backend(job.workspace, job.settings.train)


def run(job: Job) -> None:
    check(job)
    study = train_study(job.workspace, job.settings)

    say(f"Trained{' on simulated data' if study.provenance.labels.simulated else ''}:")
    rows = [
        (name, number(model.validation_c_index), number(model.train_seconds, 1))
        for name, model in study.models.items()
    ]
    say_table([("Model", "Validation C-index", "Seconds"), *rows])


if __name__ == "__main__":
    submit("train")

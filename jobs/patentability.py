"""Ingest any paths, then train, validate, register and score the patentability models."""

from jobs import ingest
from jobs.cli import submit
from jobs.job import Job
from patent_spark.patentability.names import REGISTERED_NAME, report_folder
from patent_spark.platform.console import say, say_table, short_path, stage
from training.patentability.folds import SCHEMES
from training.patentability.report.sentences import auc_rows
from training.patentability.stage import update_patentability


def run(job: Job) -> None:
    workspace = job.workspace
    if job.arguments.paths:
        with stage("ingest"):
            ingest.run(job)
    with stage("patentability"):
        metrics = update_patentability(workspace, job.settings)

    say()
    say_table(auc_rows(metrics))
    say(f"  * chosen by {' and '.join(SCHEMES[name].lower() for name in metrics['chosen_by'])}")
    say()
    for sentence in metrics["summary"] + metrics["notes"]:
        say(sentence)
    say()
    say(f"Report  {short_path(report_folder(workspace.root) / 'report.html')}")
    say(f"Scores  {short_path(workspace.table('patentability').path)}")
    say(f"Model   models:/{job.settings.registry.full_name(REGISTERED_NAME)}@champion")


if __name__ == "__main__":
    submit("patentability")

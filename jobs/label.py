"""Compute each patent's time to the event and its split, and print the funnel."""

from jobs.cli import submit
from jobs.job import Job
from patent_spark.ingestion import refresh_kinds
from patent_spark.licensing.labels.funnel import funnel_rows, labels_heading, split_rows
from patent_spark.licensing.labels.stage import write_survival
from patent_spark.licensing.labels.summary import current_labels
from patent_spark.licensing.ownership.provenance import record_holes
from patent_spark.licensing.ownership.stage import write_ownership
from patent_spark.platform.console import say, say_table


def run(job: Job) -> None:
    workspace, settings = job.workspace, job.settings
    refresh_kinds(workspace)
    write_ownership(workspace, settings)
    write_survival(workspace, settings)

    survival = current_labels(workspace, settings)
    say(labels_heading(survival))
    say_table(funnel_rows(survival.labels))
    say_table([("Split", "Granted", "Patents", "Events"), *split_rows(survival)])
    if hole := record_holes(workspace):
        say(hole)


if __name__ == "__main__":
    submit("label")

"""Compute each patent's time to the event and its split, and print the funnel."""

from jobs.cli import Job, submit
from patent_spark.ingestion import refresh_kinds
from patent_spark.licensing.labels.funnel import funnel_rows, labels_heading, split_rows
from patent_spark.licensing.labels.stage import write_events, write_survival
from patent_spark.platform.console import say, say_table
from patent_spark.platform.lineage import pin


def run(job: Job) -> None:
    workspace, settings = job.workspace, job.settings
    refresh_kinds(workspace)
    write_events(workspace, settings)
    write_survival(workspace, settings)

    stamp = pin(workspace, "survival", settings).stamp
    facts = stamp["facts"]
    say(labels_heading(stamp))
    say_table(funnel_rows(facts))
    say_table([("Split", "Granted", "Patents", "Events"), *split_rows(facts)])


if __name__ == "__main__":
    submit("label")

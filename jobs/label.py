"""Compute each patent's time to the event and its split, and print the funnel."""

from jobs.cli import Job, submit
from patent_spark.ingestion import refresh_kinds
from patent_spark.licensing.labels.funnel import funnel_rows, split_rows
from patent_spark.licensing.labels.stage import write_events, write_survival
from patent_spark.platform.console import say, say_table
from patent_spark.platform.lineage import pin


def run(job: Job) -> None:
    workspace, settings = job.workspace, job.settings
    refresh_kinds(workspace, settings)
    write_events(workspace, settings)
    write_survival(workspace, settings)

    facts = pin(workspace, "survival", settings).stamp["facts"]
    say(
        f"Labels{' (simulated data)' if facts['simulated'] else ''}: {settings.label.event} from "
        f"{settings.label.origin}, with records up to {facts['timeline']['data_end']}"
    )
    say_table(funnel_rows(facts))
    say_table([("Split", "Granted", "Patents", "Events"), *split_rows(facts)])


if __name__ == "__main__":
    submit("label")

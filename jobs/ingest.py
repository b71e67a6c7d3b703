"""Read patent and assignment files, and merge them into the Delta tables."""

from jobs.cli import submit
from jobs.job import Job
from patent_spark.ingestion.intake import take_in
from patent_spark.ingestion.ledger import Ledger
from patent_spark.ingestion.publishing import publish
from patent_spark.ingestion.report import say_intake, say_tables


def run(job: Job) -> None:
    workspace = job.workspace
    ledger = Ledger.load(workspace)
    ledger.check_source_of(workspace)
    say_intake(take_in(workspace, ledger, job.arguments.paths, job.settings.ingest))
    publish(workspace, ledger)
    say_tables(workspace)


if __name__ == "__main__":
    submit("ingest")

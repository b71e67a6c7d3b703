"""Read patent and assignment files, and merge them into the Delta tables."""

from jobs.cli import Job, submit
from patent_spark.ingestion.intake import take_in
from patent_spark.ingestion.ledger import Ledger
from patent_spark.ingestion.publishing import check_tables_follow, publish
from patent_spark.ingestion.report import say_intake, say_tables


def run(job: Job) -> None:
    workspace = job.workspace
    ledger = Ledger.load(workspace)
    check_tables_follow(workspace, ledger)
    say_intake(take_in(workspace, ledger, job.arguments.paths, job.settings.ingest))
    publish(workspace, ledger)
    say_tables(workspace)


if __name__ == "__main__":
    submit("ingest")

"""Write a simulated corpus with known true probabilities."""

from pathlib import Path

from jobs.cli import submit
from jobs.job import Job
from patent_spark.errors import UserError
from patent_spark.platform.console import say, step
from patent_spark.platform.files import new_folder
from patent_spark.simulation.applications import write_applications
from patent_spark.simulation.corpus import write_corpus


def run(job: Job) -> None:
    folder, settings = Path(job.arguments.folder).resolve(), job.settings.simulate
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise UserError(f"{folder} is not empty. Give a new or empty folder, or delete this one.")
    with step(f"Simulating {settings.patents:,} patents"), new_folder(folder) as partial:
        records = write_corpus(partial, settings)
        write_applications(partial / "applications.parquet", settings)
    say(
        f"Wrote {settings.patents:,} simulated patents and {records:,} records to "
        f"{job.arguments.folder}, with their true probabilities in truth.parquet."
    )
    if settings.applications:
        say(f"Wrote {settings.applications:,} simulated applications to applications.parquet.")


if __name__ == "__main__":
    submit("simulate")

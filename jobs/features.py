"""Turn counts, classes, assignees and abstracts into model inputs."""

from jobs.cli import submit
from jobs.job import Job
from patent_spark.licensing.features.stage import current_featuriser, write_features
from patent_spark.platform.console import say


def run(job: Job) -> None:
    write_features(job.workspace, job.settings)

    featuriser = current_featuriser(job.workspace, job.settings)
    shape = featuriser.shape
    say(
        f"Features: {shape.numbers} counts, {shape.text} text values, {shape.cpc_classes} CPC "
        f"classes and {len(featuriser.assignees or ()):,} assignees"
    )


if __name__ == "__main__":
    submit("features")

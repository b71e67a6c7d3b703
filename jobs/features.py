"""Turn counts, classes, assignees and abstracts into model inputs."""

from jobs.cli import Job, submit
from patent_spark.licensing.features.featuriser import Featuriser
from patent_spark.licensing.features.stage import featuriser_file, write_features
from patent_spark.platform.console import say
from patent_spark.platform.lineage import pin


def run(job: Job) -> None:
    write_features(job.workspace, job.settings)

    identity = pin(job.workspace, "features", job.settings).stamp["featuriser"]
    featuriser = Featuriser.load(featuriser_file(job.workspace, identity))
    shape = featuriser.shape
    say(
        f"Features: {shape.numbers} counts, {shape.text} text values, {shape.cpc_classes} CPC "
        f"classes and {len(featuriser.assignees or ()):,} assignees"
    )


if __name__ == "__main__":
    submit("features")

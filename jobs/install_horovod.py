"""Build and install Horovod into this environment."""

from jobs.job import Job
from patent_spark.platform.console import say
from training.distributed.horovod_build import install_horovod


def run(job: Job) -> None:
    install_horovod()
    say("Horovod is installed. Clusters use it, and so does --set train.workers=2.")

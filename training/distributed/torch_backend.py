"""The same training through Spark's `TorchDistributor`, with no Horovod."""

import datetime
import logging
import os
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from typing import TYPE_CHECKING, Any, TextIO, TypeVar

import torch
import torch.distributed as dist

from patent_spark.platform.spark import loopback_interface
from patent_spark.settings.sections import TrainSettings
from training.distributed.team import WAIT_SECONDS, Team

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

T = TypeVar("T")


class TorchTeam(Team):
    """torch's collectives over Gloo."""

    def __init__(self) -> None:
        dist.init_process_group("gloo", timeout=datetime.timedelta(seconds=WAIT_SECONDS))
        self.rank, self.size = dist.get_rank(), dist.get_world_size()
        self.local_rank = self.rank

    def _sum(self, tensor: torch.Tensor) -> None:
        dist.all_reduce(tensor)


def check_installed() -> None:
    """torch is always there."""


def launch(
    spark: "SparkSession",
    work: Callable[[Team], T],
    settings: TrainSettings,
    log: TextIO,
    output: TextIO,
) -> list[T]:
    """What `work` returned on rank 0. Ranks print to `output`; Spark's messages go to `log`."""
    from pyspark.ml.torch.distributor import TorchDistributor

    interface = loopback_interface(spark)
    use_gpu = spark.sparkContext.getConf().contains("spark.task.resource.gpu.amount")

    def rank() -> T:
        if interface:
            os.environ["GLOO_SOCKET_IFNAME"] = interface
        return work(TorchTeam())

    with redirect_stdout(output), redirect_stderr(log):
        distributor = TorchDistributor(settings.workers, local_mode=False, use_gpu=use_gpu)
        distributor.logger.setLevel(logging.WARNING)
        result: Any = distributor.run(rank)
    return [result]

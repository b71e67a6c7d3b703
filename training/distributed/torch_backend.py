"""The same training through Spark's `TorchDistributor`, with no Horovod."""

import datetime
import logging
import os
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from typing import TYPE_CHECKING, TextIO, cast

import torch
import torch.distributed as dist

from patent_spark.errors import UserError
from patent_spark.platform.spark import loopback_interface
from training.distributed.process_group import WAIT_SECONDS, ProcessGroup
from training.distributed.workers import allocates_dynamically

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


class TorchGroup(ProcessGroup):
    """torch's collectives over Gloo."""

    in_driver = False

    def __init__(self) -> None:
        dist.init_process_group("gloo", timeout=datetime.timedelta(seconds=WAIT_SECONDS))
        self.rank, self.size = dist.get_rank(), dist.get_world_size()
        self.local_rank = self.rank

    def _sum(self, tensor: torch.Tensor) -> None:
        dist.all_reduce(tensor)


def check_usable(spark: SparkSession | None) -> None:
    """`TorchDistributor` runs in barrier mode."""
    if spark and allocates_dynamically(spark):
        raise UserError(
            "train.backend=torch needs Spark's barrier mode, which Spark refuses under dynamic "
            "allocation. Use --set train.backend=horovod, or submit with "
            "--conf spark.dynamicAllocation.enabled=false."
        )


def launch[T](
    spark: SparkSession,
    work: Callable[[ProcessGroup], T],
    workers: int,
    log: TextIO,
    output: TextIO,
) -> T:
    """What `work` returned on rank 0. Ranks print to `output`; Spark's messages go to `log`."""
    from pyspark.ml.torch.distributor import TorchDistributor

    interface = loopback_interface(spark)
    use_gpu = spark.sparkContext.getConf().contains("spark.task.resource.gpu.amount")

    def rank() -> T:
        if interface:
            os.environ["GLOO_SOCKET_IFNAME"] = interface
        return work(TorchGroup())

    with redirect_stdout(output), redirect_stderr(log):
        distributor = TorchDistributor(workers, local_mode=False, use_gpu=use_gpu)
        distributor.logger.setLevel(logging.WARNING)
        return cast(T, distributor.run(rank))

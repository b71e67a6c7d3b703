"""The only module that imports Horovod: one rank in each of several Spark tasks."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, redirect_stderr, redirect_stdout
from importlib.util import find_spec
from types import ModuleType, SimpleNamespace
from typing import TYPE_CHECKING, Any, TextIO, TypeVar
from unittest.mock import patch

import torch

from patent_spark.errors import UserError
from patent_spark.platform.spark import loopback_interface
from patent_spark.settings.sections import TrainSettings
from training.distributed.shared_memory import SharedMemoryTeam
from training.distributed.team import WAIT_SECONDS, Team

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

T = TypeVar("T")
POLL_SECONDS = 1e-4
START_TIMEOUT_SECONDS = 120
RANK_ENVIRONMENT = {
    "HOROVOD_CYCLE_TIME": "1",  # milliseconds between looks for work
    "HOROVOD_GLOO_TIMEOUT_SECONDS": str(WAIT_SECONDS),
}
# Each look takes a core from the ranks, and on one machine there is little to find.
ONE_MACHINE_ENVIRONMENT = {"HOROVOD_CYCLE_TIME": "200"}


class HorovodTeam(Team):
    """Horovod's collectives over Gloo, among all ranks or a set of them."""

    def __init__(self, hvd: ModuleType, members: Any) -> None:
        self._hvd, self._members = hvd, members
        self.rank, self.size, self.local_rank = members.rank(), members.size(), hvd.local_rank()

    def _sum(self, tensor: torch.Tensor) -> None:
        # A name that Horovod has seen before skips a round of negotiation.
        name, hvd = f"{tensor.dtype}{list(tensor.shape)}", self._hvd
        self._wait(hvd.allreduce_async_(tensor, op=hvd.Sum, name=name, process_set=self._members))

    def _gather(self, tensor: torch.Tensor) -> torch.Tensor:
        return self._wait(self._hvd.allgather_async(tensor, process_set=self._members))

    def _wait(self, handle: int) -> torch.Tensor:
        """Horovod's own wait spins, and takes the core from the thread that does the work."""
        while not self._hvd.poll(handle):
            time.sleep(POLL_SECONDS)
        result: torch.Tensor = self._hvd.synchronize(handle)
        return result


def join_team(shared_memory: bool) -> Team:
    """This rank's team. With `shared_memory`, only one rank of each machine uses the network."""
    import horovod.torch as hvd

    size, here, across = (int(os.environ[f"HOROVOD_{n}SIZE"]) for n in ("", "LOCAL_", "CROSS_"))
    sharing = shared_memory and across < size
    two_stages = sharing and here < size
    hvd.init(process_sets="dynamic" if two_stages else None)  # which slows every collective
    everyone, between = HorovodTeam(hvd, hvd.global_process_set), Team()
    if not sharing:
        return everyone
    if two_stages:
        local_ranks = everyone.gather(torch.tensor([hvd.local_rank()]))
        leaders = hvd.add_process_set((local_ranks == 0).nonzero().ravel().tolist())
        between = HorovodTeam(hvd, leaders) if leaders.included() else between
    return SharedMemoryTeam(everyone, here, between)


def check_installed() -> None:
    """Horovod has no wheel, so an installation lacks it until it is built."""
    if find_spec("horovod") is None:
        raise UserError(
            "train.workers above 1 needs Horovod. Run `patent-spark install-horovod` once, or "
            "use --set train.backend=torch."
        )


def launch(
    spark: "SparkSession",
    work: Callable[[Team], T],
    settings: TrainSettings,
    log: TextIO,
    output: TextIO,
) -> list[T]:
    """What `work` returned on each rank. Ranks print to `output`; their errors go to `log`."""
    import horovod.spark

    loopback = loopback_interface(spark)
    environment = RANK_ENVIRONMENT
    if loopback and settings.shared_memory:
        environment = environment | ONE_MACHINE_ENVIRONMENT
    with ExitStack() as stack:
        stack.enter_context(redirect_stdout(log))
        stack.enter_context(redirect_stderr(log))
        by_lines = SimpleNamespace(copyfileobj=_copy_by_lines)
        stack.enter_context(patch("horovod.runner.common.util.network.shutil", by_lines))
        if loopback:
            listen_on_loopback(stack)
            stack.enter_context(patch("horovod.spark.runner._make_mapper", _loopback_mapper))
        results: list[T] = horovod.spark.run(
            lambda: work(join_team(settings.shared_memory)),
            num_proc=settings.workers,
            use_gloo=True,
            nics={loopback} if loopback else None,
            env={key: os.environ.get(key, value) for key, value in environment.items()},
            executable=spark.sparkContext.pythonExec,
            start_timeout=START_TIMEOUT_SECONDS,
            stdout=output,
            stderr=log,
            verbose=0,
        )
    return results


def _copy_by_lines(ranks_output: Any, target: TextIO) -> None:
    """Horovod would hold back the ranks' progress until it had 64 KB of it."""
    for line in iter(ranks_output.stream.readline, b""):
        target.write(line.decode(errors="replace"))


def listen_on_loopback(stack: ExitStack) -> None:
    """Horovod binds its services to every interface, whichever it was told to use."""

    def find_port(make_server: Callable[[tuple[str, int]], Any]) -> tuple[Any, int]:
        server = make_server(("127.0.0.1", 0))
        return server, server.server_address[1]

    for module in ("horovod.runner.common.util.network", "horovod.runner.http.http_server"):
        stack.enter_context(patch(f"{module}.find_port", find_port))


def _loopback_mapper(driver_addresses: Any, settings: Any, *modes: bool) -> Callable[..., Any]:
    """The Spark task that Horovod would start, with its service on loopback too."""
    key = settings.key

    def task(index: int, _: Any) -> Iterator[Any]:
        from horovod.spark.runner import _task_fn

        with ExitStack() as stack:
            listen_on_loopback(stack)
            yield _task_fn(index, driver_addresses, key, settings, *modes)

    return task

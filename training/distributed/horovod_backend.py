"""The only module that imports Horovod: one rank in each of several Spark tasks."""

import importlib
import os
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, redirect_stderr, redirect_stdout
from importlib.util import find_spec
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, TextIO

import psutil
import torch

from patent_spark.errors import UserError
from patent_spark.platform.spark import is_local, loopback_interface
from training.distributed.process_group import WAIT_SECONDS, ProcessGroup

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

POLL_SECONDS = 1e-4
START_TIMEOUT_SECONDS = 120
# A host counts as lost after 40 s of silence, and as unreachable after 15 s of trying to connect.
KEEPALIVE = {"TCP_KEEPIDLE": 10, "TCP_KEEPINTVL": 5, "TCP_KEEPCNT": 6, "TCP_SYNCNT": 3}
RANK_ENVIRONMENT = {
    "HOROVOD_CYCLE_TIME": "1",  # milliseconds between looks for work
    "HOROVOD_GLOO_TIMEOUT_SECONDS": str(WAIT_SECONDS),
}


class HorovodGroup(ProcessGroup):
    """Horovod's collectives over Gloo."""

    in_driver = False

    def __init__(self) -> None:
        import horovod.torch as hvd

        hvd.init()
        self._hvd = hvd
        self.rank, self.size, self.local_rank = hvd.rank(), hvd.size(), hvd.local_rank()

    def _sum(self, tensor: torch.Tensor) -> None:
        # A name that Horovod has seen before skips a round of negotiation.
        name = f"{tensor.dtype}{list(tensor.shape)}"
        self._wait(self._hvd.allreduce_async_(tensor, op=self._hvd.Sum, name=name))

    def _gather(self, tensor: torch.Tensor) -> torch.Tensor:
        return self._wait(self._hvd.allgather_async(tensor))

    def _wait(self, handle: int) -> torch.Tensor:
        """Horovod's own wait spins, and takes the core from the thread that does the work."""
        while not self._hvd.poll(handle):
            time.sleep(POLL_SECONDS)
        result: torch.Tensor = self._hvd.synchronize(handle)
        return result


def check_usable(spark: SparkSession | None) -> None:
    """Horovod has no wheel, so an environment lacks it until it is built."""
    if find_spec("horovod") is None:
        raise UserError(
            "Training on a cluster, or with train.workers above 1, needs Horovod. Run "
            "`patent-spark install-horovod` once, or use --set train.backend=torch."
        )
    if spark and not is_local(spark):
        task = spark.sparkContext.parallelize(["horovod"], 1)
        if task.map(lambda name: find_spec(name) is None).collect()[0]:
            raise UserError(
                "The executors' Python has no Horovod. Ship an environment in which "
                "`patent-spark install-horovod` has run, or use --set train.backend=torch."
            )


def launch[T](
    spark: SparkSession,
    work: Callable[[ProcessGroup], T],
    workers: int,
    log: TextIO,
    output: TextIO,
) -> T:
    """What `work` returned on rank 0. Ranks print to `output`; their errors go to `log`."""
    import horovod.spark

    with ExitStack() as stack:
        stack.enter_context(redirect_stdout(log))
        stack.enter_context(redirect_stderr(log))
        by_lines = SimpleNamespace(copyfileobj=_copy_by_lines)
        _replace(stack, "horovod.runner.common.util.network", "shutil", by_lines)
        _replace(stack, "horovod.spark.gloo_run", "rsh", _run_rank)
        if loopback_interface(spark):
            _listen_on_loopback(stack)
            _replace(stack, "horovod.spark.runner", "_make_mapper", _loopback_mapper)
        else:
            sockets = SimpleNamespace(**vars(socket) | {"socket": _socket_with_keepalive})
            _replace(stack, "horovod.runner.common.util.network", "socket", sockets)
        results: list[T] = horovod.spark.run(
            lambda: work(HorovodGroup()),
            num_proc=workers,
            use_gloo=True,
            nics=_driver_interfaces(spark) or None,
            env={key: os.environ.get(key, value) for key, value in RANK_ENVIRONMENT.items()},
            executable=spark.sparkContext.pythonExec,
            start_timeout=START_TIMEOUT_SECONDS,
            stdout=output,
            stderr=log,
            verbose=0,
        )
    return results[0]


def _driver_interfaces(spark: SparkSession) -> set[str]:
    """The network interface by which executors reach the driver.

    Left to itself, Horovod takes any that joins the ranks. If they share a host that may be
    loopback, where they would look for a driver that is on another.
    """
    conf = spark.sparkContext.getConf()
    hosts = (conf.get(f"spark.driver.{key}") for key in ("host", "bindAddress"))
    addresses = {socket.gethostbyname(host) for host in hosts if host}
    interfaces = psutil.net_if_addrs().items()
    return {name for name, own in interfaces if any(a.address in addresses for a in own)}


def _replace(stack: ExitStack, module_name: str, name: str, value: object) -> None:
    """Change a part of Horovod for which it has no option, until `stack` closes."""
    module = importlib.import_module(module_name)
    stack.callback(setattr, module, name, getattr(module, name))
    setattr(module, name, value)


def _copy_by_lines(ranks_output: Any, target: TextIO) -> None:
    """Horovod would hold back the ranks' progress until it had 64 KB of it."""
    for line in iter(ranks_output.stream.readline, b""):
        target.write(line.decode(errors="replace"))


def _run_rank(*arguments: Any) -> int | None:
    """Stops the other ranks if this one fails. They would wait for it until Gloo's timeout."""
    from horovod.spark.driver.rsh import rsh

    exit_code: int | None = rsh(*arguments)  # None if its host was lost
    if exit_code != 0:
        for abort in arguments[-1]:
            abort.set()
    return exit_code


def _socket_with_keepalive(family: int, kind: int) -> socket.socket:
    """A host that loses power closes no connection, and Horovod would wait on it for ever."""
    connection = socket.socket(family, kind)
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    for name, value in KEEPALIVE.items():
        if hasattr(socket, name):  # macOS lacks some
            connection.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)
    return connection


def _listen_on_loopback(stack: ExitStack) -> None:
    """Horovod binds its services to every interface, whichever it was told to use."""

    def find_port(make_server: Callable[[tuple[str, int]], Any]) -> tuple[Any, int]:
        server = make_server(("127.0.0.1", 0))
        return server, server.server_address[1]

    for module in ("horovod.runner.common.util.network", "horovod.runner.http.http_server"):
        _replace(stack, module, "find_port", find_port)


def _loopback_mapper(driver_addresses: Any, settings: Any, *modes: bool) -> Callable[..., Any]:
    """The Spark task that Horovod would start, with its service on loopback too."""
    key = settings.key

    def task(index: int, _: Any) -> Iterator[Any]:
        from horovod.spark.runner import _task_fn

        with ExitStack() as stack:
            _listen_on_loopback(stack)
            yield _task_fn(index, driver_addresses, key, settings, *modes)

    return task

"""Runs a function on the training workers, and brings back its result, progress and errors."""

import importlib
import io
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from types import ModuleType
from typing import Self, TextIO

import torch

from patent_spark.errors import UserError, without_secrets
from patent_spark.platform.console import is_submitted, progress, step
from patent_spark.platform.spark import is_local, usable_cores
from patent_spark.platform.workspace import Workspace
from patent_spark.settings.sections import TrainSettings
from training.distributed.process_group import ProcessGroup
from training.distributed.workers import require_slots, worker_count

PROGRESS_MARK = "patent-spark progress:"


@dataclass(frozen=True)
class Workers:
    """`count` Spark tasks that train together. In local mode, a single worker is this process."""

    workspace: Workspace
    backend: str
    count: int

    @classmethod
    def of(cls, workspace: Workspace, settings: TrainSettings, training_patents: int) -> Self:
        """As many as the settings ask for, or else as suit the cluster and the data."""
        spark = workspace.spark
        count = worker_count(spark, settings.workers, training_patents)
        if count > 1 or not is_local(spark):
            _backend(settings.backend).check_usable(spark)
        return cls(workspace, settings.backend, count)

    def run[T](self, work: Callable[[ProcessGroup], T]) -> T:
        """Call `work` on every worker, and return rank 0's result."""
        spark = self.workspace.spark
        if self.count == 1 and is_local(spark):
            return work(ProcessGroup())
        threads = max(1, usable_cores() // self.count) if is_local(spark) else None
        rank = partial(_on_rank, work, threads)
        title = f"Training on {self.count} worker{'s' if self.count > 1 else ''}"
        with self.reserved(), self.workspace.log_file.open("a") as log, step(title):
            output = _ProgressFilter(log, sys.stderr)
            result: T | UserError = _backend(self.backend).launch(
                spark, rank, self.count, log, output
            )
        if isinstance(result, UserError):
            raise result
        return result

    @contextmanager
    def reserved(self) -> Iterator[None]:
        """For a block that starts `count` tasks which must run at once, and fail together."""
        require_slots(self.workspace.spark, self.count)
        try:
            yield
        except Exception as error:
            with self.workspace.log_file.open("a") as log:
                log.write(without_secrets(traceback.format_exc()))
            raise UserError(
                f"A training worker failed; the cause is in {self.workspace.log_file}. Run the "
                "same command again to go on from the last checkpoint."
            ) from error


def check_backend(workspace: Workspace, settings: TrainSettings) -> None:
    """Refuse a backend that cannot run, as far as that shows without starting a JVM."""
    if is_submitted() and not is_local(workspace.spark):
        _backend(settings.backend).check_usable(workspace.spark)
    elif settings.workers not in (None, 1):
        _backend(settings.backend).check_usable(None)


def report(process_group: ProcessGroup, message: str) -> None:
    """Show a line of progress in the driver's terminal, once."""
    if process_group.in_driver:
        progress(message)
    elif process_group.rank == 0:
        print(f"{PROGRESS_MARK}{message}", flush=True)


def _backend(name: str) -> ModuleType:
    return importlib.import_module(f"training.distributed.{name}_backend")


def _on_rank[T](
    work: Callable[[ProcessGroup], T], threads: int | None, process_group: ProcessGroup
) -> T | UserError:
    if threads:
        torch.set_num_threads(threads)
    try:
        return work(process_group)
    except UserError as error:  # raised by every rank alike, from values that they share
        return error


class _ProgressFilter(io.StringIO):
    """Sends marked lines of the ranks' output to the terminal, and the rest to the log."""

    def __init__(self, log: TextIO, terminal: TextIO) -> None:
        super().__init__()
        self._log, self._terminal, self._unfinished = log, terminal, ""

    def write(self, text: str) -> int:
        *lines, self._unfinished = (self._unfinished + text).split("\n")
        for line in lines:
            _, marked, message = line.partition(PROGRESS_MARK)
            print(
                message if marked else line,
                file=self._terminal if marked else self._log,
                flush=True,
            )
        return len(text)

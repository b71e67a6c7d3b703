"""Runs a function on `train.workers` workers, and brings back its result, progress and errors."""

import importlib
import io
import sys
import time
import traceback
from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import TextIO, TypeVar

import torch
from pyspark.sql import SparkSession

from patent_spark.errors import UserError, without_secrets
from patent_spark.platform.console import progress, step
from patent_spark.platform.spark import is_local, task_slots, usable_cores
from patent_spark.platform.workspace import Workspace
from patent_spark.settings.sections import TrainSettings
from training.distributed.team import Team

T = TypeVar("T")
EXECUTOR_WAIT_SECONDS = 30  # for executors that are still starting
PROGRESS_MARK = "patent-spark progress:"


def backend(settings: TrainSettings) -> ModuleType:
    """The module that carries the collectives, checked to be usable."""
    module = importlib.import_module(f"training.distributed.{settings.backend}_backend")
    if settings.workers > 1:
        module.check_installed()
    return module


def report(team: Team, message: str) -> None:
    """Show a line of progress in the driver's terminal, once."""
    if team.size == 1:
        progress(message)
    elif team.rank == 0:
        print(f"{PROGRESS_MARK}{message}", flush=True)


def run_on_workers(workspace: Workspace, settings: TrainSettings, work: Callable[[Team], T]) -> T:
    """Rank 0's result. One worker is this process, and needs no Spark."""
    if settings.workers == 1:
        return work(Team())
    spark = workspace.spark
    wait_for_slots(spark, settings.workers)
    local = is_local(spark)
    threads = max(1, usable_cores() // settings.workers) if local else None
    with workspace.log_file.open("a") as log, step(f"Training on {settings.workers} workers"):
        output = _ProgressFilter(log, sys.stderr)
        try:
            rank = partial(_on_rank, work, threads)
            result: T | UserError = backend(settings).launch(spark, rank, settings, log, output)[0]
        except Exception as error:
            log.write(without_secrets(traceback.format_exc()))
            raise UserError(
                f"A training worker failed; the cause is in {workspace.log_file}. Run the same "
                "command again to go on from the last checkpoint."
            ) from error
    if isinstance(result, UserError):
        raise result
    return result


def wait_for_slots(spark: SparkSession, workers: int) -> None:
    """Ranks wait for each other, so one that Spark cannot place would hold the rest for ever."""
    deadline = time.monotonic() + (0 if is_local(spark) else EXECUTOR_WAIT_SECONDS)
    while (slots := task_slots(spark)) is not None and slots < workers:
        if time.monotonic() >= deadline:
            raise UserError(
                f"train.workers={workers}, but Spark can run only {slots} tasks at once. "
                "Lower train.workers, or give Spark more executors or cores."
            )
        time.sleep(0.5)


def _on_rank(work: Callable[[Team], T], threads: int | None, team: Team) -> T | UserError:
    if threads:
        torch.set_num_threads(threads)
    try:
        return work(team)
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

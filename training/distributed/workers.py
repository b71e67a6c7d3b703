"""How many workers train, and whether the cluster can run them all at once."""

import math
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import Any

from py4j.protocol import Py4JJavaError
from pyspark import InheritableThread
from pyspark.sql import SparkSession

from patent_spark.errors import UserError
from patent_spark.platform.console import step
from patent_spark.platform.spark import is_local

# Workers share each batch of at most 4,096 rows, and add up their gradients after every one.
# With less data or more workers than this, they would mostly wait for each other.
PATENTS_PER_WORKER, MAX_DEFAULT_WORKERS = 250_000, 8
EXECUTOR_WAIT_SECONDS = 30  # for executors that are still starting
ALLOCATION_WAIT_SECONDS = 120  # for those that dynamic allocation has yet to ask for


def worker_count(spark: SparkSession, requested: int | None, training_patents: int) -> int:
    """`requested`, or by default what the data is worth, as far as the executors can run it."""
    if requested:
        require_slots(spark, requested)
        return requested
    if is_local(spark):
        return 1
    worth = min(math.ceil(training_patents / PATENTS_PER_WORKER), MAX_DEFAULT_WORKERS)
    if not (slots := _wait_for_slots(spark, worth)):
        raise UserError(
            "Spark has no executor to train on. Check that the cluster has free cores and "
            "memory, and run the same command again."
        )
    return min(worth, slots)


def require_slots(spark: SparkSession, workers: int) -> None:
    """Workers wait for each other, so one that Spark cannot place would hold the rest for ever."""
    if (slots := _wait_for_slots(spark, workers)) < workers:
        raise UserError(
            f"Training needs {workers} workers, but Spark can run only {slots} tasks at once. "
            "Lower train.workers, or give Spark more executors or cores."
        )


def allocates_dynamically(spark: SparkSession) -> bool:
    """Whether executors come and go on demand. Spark then refuses barrier mode."""
    enabled = spark.sparkContext.getConf().get("spark.dynamicAllocation.enabled", "false")
    return enabled.lower() == "true" and not is_local(spark)


def _task_slots(spark: SparkSession) -> int:
    """How many tasks the present executors can run at once."""
    context: Any = spark.sparkContext
    core = context._jsc.sc()
    return int(core.maxNumConcurrentTasks(core.resourceProfileManager().defaultResourceProfile()))


def _wait_for_slots(spark: SparkSession, wanted: int) -> int:
    """The task slots, as soon as there are `wanted` or the time is up."""
    if (slots := _task_slots(spark)) >= wanted or is_local(spark):
        return slots
    dynamic = allocates_dynamically(spark)
    deadline = time.monotonic() + (ALLOCATION_WAIT_SECONDS if dynamic else EXECUTOR_WAIT_SECONDS)
    with step("Waiting for executors"), _idle_tasks(spark, wanted) if dynamic else nullcontext():
        while (slots := _task_slots(spark)) < wanted and time.monotonic() < deadline:
            time.sleep(0.5)
    return slots


@contextmanager
def _idle_tasks(spark: SparkSession, count: int) -> Iterator[None]:
    """Dynamic allocation adds executors only while tasks are queued, so queue some."""
    context, tag = spark.sparkContext, f"wait-for-executors-{uuid.uuid4().hex}"

    def queue() -> None:
        context.addJobTag(tag)
        context.setInterruptOnCancel(True)
        tasks = context.parallelize(range(count), count)
        with suppress(Py4JJavaError):  # which is how a cancelled job ends
            tasks.foreach(lambda _: time.sleep(ALLOCATION_WAIT_SECONDS))

    thread = InheritableThread(queue, daemon=True)
    thread.start()
    try:
        yield
    finally:
        while thread.is_alive():  # the job may not have been submitted yet
            context.cancelJobsWithTag(tag)
            thread.join(0.5)

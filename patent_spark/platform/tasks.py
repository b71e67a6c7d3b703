"""Runs a function on many items: in Spark's tasks, or here if that ends before Spark starts."""

import math
import os
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from patent_spark.platform.workspace import Workspace

Item = TypeVar("Item")
Result = TypeVar("Result")
WORTH_SPARK_SECONDS = 12.0  # of one core: two do as much while Spark and its workers start
MAX_THREADS = 4  # each holds a task's rows, and a cluster's driver has little memory


def usable_cores() -> int:
    """The cores that this process may run on."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


@dataclass(frozen=True)
class Tasks:
    """Work that would take one core roughly `core_seconds`."""

    workspace: "Workspace"
    core_seconds: float = math.inf

    @property
    def width(self) -> int:
        """How many items are worked on at once."""
        if self._on_spark:
            return int(self.workspace.spark.sparkContext.defaultParallelism)
        return min(usable_cores(), MAX_THREADS)

    def map(self, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """`work` on each item. The first are started first, and the results keep their order."""
        if len(items) < 2:
            return list(map(work, items))
        if not self._on_spark:
            with ThreadPoolExecutor(self.width) as pool:
                return list(pool.map(work, items))
        context = self.workspace.spark.sparkContext
        shared = context.broadcast(work)
        try:
            return context.parallelize(items, len(items)).map(lambda i: shared.value(i)).collect()
        finally:
            shared.destroy()

    @property
    def _on_spark(self) -> bool:
        return self.workspace.has_spark or self.core_seconds >= WORTH_SPARK_SECONDS

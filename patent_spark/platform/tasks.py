"""Runs a Python function on many items, each in a Spark task of its own."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from patent_spark.platform.workspace import Workspace


@dataclass(frozen=True)
class Tasks:
    """For work on whole files or folds. Work on rows belongs in a DataFrame."""

    workspace: Workspace

    @property
    def width(self) -> int:
        """How many items are worked on at once."""
        return int(self.workspace.spark.sparkContext.defaultParallelism)

    def map[Item, Result](
        self, work: Callable[[Item], Result], items: Sequence[Item]
    ) -> list[Result]:
        """`work` on each item. The first are started first, and the results keep their order."""
        if not items:
            return []
        context = self.workspace.spark.sparkContext
        shared = context.broadcast(work)
        try:
            return context.parallelize(items, len(items)).map(lambda i: shared.value(i)).collect()
        finally:
            shared.destroy()

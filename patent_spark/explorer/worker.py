"""A second process for drafts, uploads and downloads.

They keep Python busy for seconds. In a thread they would hold up every quick request.
"""

import asyncio
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache
from typing import Any

from patent_spark.explorer.loaded_scores import LoadedScores
from patent_spark.explorer.problems import Problem
from patent_spark.platform.storage import spark_uri
from patent_spark.platform.workspace import Workspace

NICENESS = 10
IDLE_SECONDS = 600


class Worker:
    """Starts on first use, does one thing at a time, and gives its memory back when left idle."""

    def __init__(self, workspace: Workspace, event: str | None) -> None:
        self._source = spark_uri(workspace.root), event
        self._pool: ProcessPoolExecutor | None = None
        self._turn = asyncio.Lock()
        self._idle: asyncio.TimerHandle | None = None

    async def run[T](self, work: Callable[..., T], *arguments: Any) -> T:
        """`work(loaded, *arguments)`, with the scores that the worker has loaded itself."""
        loop = asyncio.get_running_loop()
        async with self._turn:
            if self._idle:
                self._idle.cancel()
            if self._pool is None:
                self._pool = ProcessPoolExecutor(
                    1, multiprocessing.get_context("spawn"), _settle_in
                )
            try:
                return await loop.run_in_executor(self._pool, _call, self._source, work, arguments)
            except BrokenProcessPool:
                self.stop()
                raise Problem(
                    503,
                    "The work was cut short",
                    "The process that did it was stopped, perhaps for lack of memory. Try again.",
                ) from None
            finally:
                self._idle = loop.call_later(IDLE_SECONDS, self.stop)

    def stop(self) -> None:
        """Without waiting for what it is doing."""
        for child in multiprocessing.active_children():
            child.kill()
        if self._pool:
            self._pool.shutdown()
        self._pool = None


def _settle_in() -> None:
    """It yields the processor to quick requests, and ends with the explorer however that ends."""
    os.nice(NICENESS)
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(0)

    threading.Thread(target=follow_parent, daemon=True).start()


@cache
def _loaded_scores(root: str, event: str | None) -> LoadedScores:
    return LoadedScores(Workspace(root), event)


def _call[T](
    source: tuple[str, str | None], work: Callable[..., T], arguments: tuple[Any, ...]
) -> T:
    loaded = _loaded_scores(*source)
    loaded.refresh()
    return work(loaded, *arguments)

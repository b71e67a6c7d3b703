"""What one running explorer has at hand."""

import asyncio
import time

from patent_spark.errors import one_line
from patent_spark.explorer.loaded_scores import LoadedScores
from patent_spark.explorer.uploads import Uploads
from patent_spark.explorer.worker import Worker
from patent_spark.platform.console import progress
from patent_spark.platform.workspace import Workspace
from patent_spark.settings import Settings

CHECK_SECONDS = 0.5


class Site:
    def __init__(self, workspace: Workspace, settings: Settings, event: str | None) -> None:
        self.settings = settings
        self.loaded, self.worker = LoadedScores(workspace, event), Worker(workspace, event)
        self.uploads = Uploads(self.worker, settings)
        self.loaded.refresh()
        self._next_check = 0.0

    async def keep_fresh(self) -> None:
        """One request looks for new scores. Meanwhile the others are answered from the old."""
        if time.monotonic() < self._next_check:
            return
        self._next_check = float("inf")
        try:
            await asyncio.to_thread(self.loaded.refresh)
        except Exception as error:
            progress(f"Still serving the earlier scores: {one_line(error)}")
        finally:
            self._next_check = time.monotonic() + CHECK_SECONDS

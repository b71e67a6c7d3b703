"""Uploaded portfolios. They are kept in memory alone, under names that cannot be guessed."""

import secrets
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from patent_spark.answers.patents import PatentAnswers
from patent_spark.answers.portfolio import read_portfolio
from patent_spark.answers.ranking import identified, ranked
from patent_spark.errors import UserError
from patent_spark.explorer.loaded_scores import LoadedScores
from patent_spark.explorer.problems import Problem
from patent_spark.explorer.worker import Worker
from patent_spark.settings import Settings

KEPT_UPLOADS, KEPT_BYTES = 50, 200_000_000


@dataclass(frozen=True)
class Upload:
    name: str
    content: bytes
    version: str  # of the answers by which it was ranked
    table: pa.Table  # what `rank` would write
    patents: np.ndarray  # each row's key, or -1
    labels: list[str]  # by which the owner would know each row


class Uploads:
    """The oldest make way for new ones."""

    def __init__(self, worker: Worker, settings: Settings) -> None:
        self._worker, self._settings = worker, settings
        self._kept: dict[str, Upload] = {}

    async def add(self, name: str, content: bytes) -> str:
        key, kept = secrets.token_urlsafe(16), self._kept
        kept[key] = await self._worker.run(_read, name, content, self._settings)
        while len(kept) > 1 and (
            len(kept) > KEPT_UPLOADS
            or sum(len(each.content) + each.table.nbytes for each in kept.values()) > KEPT_BYTES
        ):
            del kept[next(iter(kept))]
        return key

    async def get(self, key: str, answers: PatentAnswers) -> Upload:
        """Ranked again if there is a new champion."""
        upload = self._kept.get(key)
        if upload is None:
            raise Problem(
                404,
                "This upload is no longer here",
                "An upload lasts until the explorer stops, or until newer ones need its room. "
                "Upload the file again.",
            )
        if upload.version != answers.version:
            upload = await self._worker.run(_read, upload.name, upload.content, self._settings)
            self._kept[key] = upload
        if upload.version != answers.version:
            raise Problem(503, "New scores have just arrived", "Load this page again.")
        return upload


def _read(loaded: LoadedScores, name: str, content: bytes, settings: Settings) -> Upload:
    answers, most = loaded.require_patents(), settings.serve.max_rows
    with tempfile.TemporaryDirectory() as private:
        path = Path(private, "portfolio")
        path.write_bytes(content)
        portfolio = read_portfolio(path, settings.ingest, name)
    if len(portfolio.table) > most:
        raise UserError(
            f"{name} has {len(portfolio.table):,} rows, and an upload can have {most:,}. Split "
            "it, or use `patent-spark rank`."
        )
    naming = ("title", "patent_number", "publication_number", "application_id")
    columns = [*map(portfolio.rows.text, naming), portfolio.table[0]]
    cells = zip(*(column.to_pylist() for column in columns), strict=True)
    return Upload(
        name,
        content,
        answers.version,
        ranked(answers, portfolio),
        identified(answers, portfolio.rows),
        [next(filter(None, row), "")[:200] for row in cells],
    )

"""The list of the files that a workspace has read, and of the staged rows kept from each.

Writing the ledger is what commits an ingest: the tables then follow from it.
"""

import uuid
from collections import Counter
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from pydantic import Field

from patent_spark.errors import UserError
from patent_spark.platform.files import read_json, write_json
from patent_spark.platform.provenance import Provenance
from patent_spark.platform.workspace import Workspace

FORMAT_VERSION = 3  # 2 had no `source_version` and no `stored_bytes`


class Published(Provenance):
    """Of a table that follows from the ledger. While its recipe holds, batches are merged in."""

    recipe: str = Field(default="", validation_alias="basis", serialization_alias="basis")
    ledger: str | None = None  # its identity
    batch: int = 0  # the last one that the table holds


@dataclass
class Tally:
    """What became of some rows: read = kept + filtered + rejected."""

    kept: int = 0
    filtered: dict[str, int] = field(default_factory=dict)
    rejected: dict[str, int] = field(default_factory=dict)
    blanked: dict[str, int] = field(default_factory=dict)  # values of kept rows, set aside

    @property
    def read(self) -> int:
        """All the rows."""
        return self.kept + sum(self.filtered.values()) + sum(self.rejected.values())

    def __add__(self, other: Tally) -> Tally:
        return Tally(
            self.kept + other.kept,
            dict(Counter(self.filtered) + Counter(other.filtered)),
            dict(Counter(self.rejected) + Counter(other.rejected)),
            dict(Counter(self.blanked) + Counter(other.blanked)),
        )


@dataclass
class SortedFile:
    """One Parquet file of staged rows, sorted by key."""

    path: str  # within the ledger's folder
    part: str
    rows: int
    low: int
    high: int
    filled: list[str]  # the columns that hold any value
    stored_bytes: int | None = None

    @property
    def table(self) -> str:
        """The table that these staged rows feed."""
        return self.part.partition(".")[0]


@dataclass
class Reading:
    """What came of one file, archive member or sheet."""

    label: str
    source: str
    rank: int
    tally: Tally
    runs: list[SortedFile]
    source_version: int = 1


@dataclass
class FileEntry:
    """One content, wherever it has been seen."""

    batch: int  # the ingest that read it, counted from 1
    seen: dict[str, list[int]]  # path: size and version, which spare hashing it again
    options: dict[str, str]  # the settings, other than defaults, that it was read with
    readings: list[Reading]


@dataclass
class Ledger:
    """The files by the hash of their content, in the order in which they were read."""

    folder: Path
    identity: str = field(default_factory=lambda: uuid.uuid4().hex)
    batch: int = 0
    last_removal: int = 0  # the last batch that withdrew rows, after which tables start afresh
    files: dict[str, FileEntry] = field(default_factory=dict)

    @classmethod
    def load(cls, workspace: Workspace) -> Ledger:
        """The workspace's ledger, or an empty one."""
        folder = workspace.root / "facts"
        stored = read_json(folder / "ledger.json", FORMAT_VERSION)
        if stored is None:
            return cls(folder)
        files = {digest: _file_entry(**entry) for digest, entry in stored["files"].items()}
        counters = (stored["batch"], stored["last_removal"])
        return cls(folder, stored["identity"], *counters, files)

    def save(self) -> None:
        """Replace the stored ledger in one step."""
        content = {name: value for name, value in asdict(self).items() if name != "folder"}
        write_json(self.folder / "ledger.json", {"format_version": FORMAT_VERSION, **content})

    def check_source_of(self, workspace: Workspace) -> None:
        """Tables whose staged rows are gone would be overwritten by the next files alone."""
        commit = workspace.table("patents").last_commit()  # which every ingest writes first
        if commit and Published.of(commit).ledger not in (None, self.identity):
            raise UserError(
                f"The tables were built from {self.folder}, which is missing or has been "
                "replaced. Restore that folder, or ingest all source files into a new --workspace."
            )

    def readings(self) -> list[Reading]:
        """Everything that was read, oldest first."""
        return [reading for entry in self.files.values() for reading in entry.readings]


def _file_entry(readings: list[dict[str, Any]], **rest: Any) -> FileEntry:
    return FileEntry(readings=[_reading(**reading) for reading in readings], **rest)


def _reading(tally: dict[str, Any], runs: list[dict[str, Any]], **rest: Any) -> Reading:
    return Reading(tally=Tally(**tally), runs=[SortedFile(**run) for run in runs], **rest)

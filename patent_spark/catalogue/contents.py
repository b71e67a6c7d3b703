"""`catalogue.json`, which names the current catalogue and says what its parts were made from."""

from pathlib import Path
from typing import Any, Self

from pydantic import Field

from patent_spark.platform.files import read_json, write_json
from patent_spark.platform.provenance import Provenance, Record
from patent_spark.platform.workspace import Workspace

FORMAT_VERSION = 3
DATABASE_FILE = "catalogue.duckdb"
RECORDS, APPLICATIONS = "records", "applications"


def scores_part(workspace: Workspace) -> str:
    """The part of the event that this view of the workspace shows. It is named as its table is."""
    return f"scores{workspace.event_suffix}"


def catalogues_folder(workspace: Workspace) -> Path:
    """It holds the current catalogue, and any earlier one that is still being read."""
    return workspace.root / "catalogue"


class PartProvenance(Provenance):
    about: dict[str, Any] = Field(
        default_factory=dict
    )  # what a reader must know of the part's scores


class Contents(Record):
    format_version: int = FORMAT_VERSION
    name: str  # of the folder
    parts: dict[str, PartProvenance]
    file_sizes: dict[str, int]

    @classmethod
    def latest(cls, workspace: Workspace) -> Self | None:
        """None also for format 1, which `upgrade.py` replaces."""
        stored = read_json(workspace.root / "catalogue.json", FORMAT_VERSION)
        is_current = stored and stored["format_version"] == FORMAT_VERSION
        return cls.model_validate(stored) if is_current else None

    def publish(self, workspace: Workspace) -> None:
        write_json(workspace.root / "catalogue.json", self.as_json())

    def folder(self, workspace: Workspace) -> Path:
        return catalogues_folder(workspace) / self.name

    def repair(self, workspace: Workspace) -> str:
        """What to do if its files are damaged."""
        writers = {RECORDS: "score", APPLICATIONS: "patentability"}
        commands = [f"`patent-spark {writers[part]}`" for part in writers if part in self.parts]
        return f"Delete {catalogues_folder(workspace)}, and run {' and '.join(commands)}."

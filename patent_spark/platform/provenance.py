"""What each stored result was computed from, so that no stage mixes or repeats work.

A stage asks for the `Provenance` that its result would have now, and skips its work if the stored
result has the same `recipe`. A later stage takes its input through `pin`, which refuses a table
whose own inputs have changed since. `stages.py` lists the stages and their version numbers.
"""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict

from patent_spark.errors import UserError
from patent_spark.platform.files import fingerprint
from patent_spark.platform.tables import Commit
from patent_spark.platform.workspace import Workspace
from patent_spark.settings import Settings
from patent_spark.settings.loading import as_typed, flat_settings, given_settings, within

PROVENANCE_FILE = "provenance.json"  # in a result that is a folder
# The command that writes each table that another stage reads, in the order of the pipeline.
WRITTEN_BY = {
    "patents": "ingest",
    "conveyances": "ingest",
    "events": "label",
    "parties": "label",
    "legal_status": "label",
    "survival": "label",
    "features": "features",
}
# Only a workspace that was given such files has these.
OPTIONAL_TABLES = ("fee_events", "own_groups")
ABSENT = "absent"


class Record(BaseModel):
    """Something that is stored as JSON. A field's alias is its name there."""

    model_config = ConfigDict(
        frozen=True,
        defer_build=True,
        validate_by_name=True,
        serialize_by_alias=True,
        protected_namespaces=(),
    )

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json")


class Provenance(Record):
    """Stored in the same step as its result. A stage's subclass adds what later stages need."""

    recipe: str = ""  # a hash of the stage, its version, the inputs and the stage's own settings
    stage_version: int = 1
    code: str = ""  # logged, and never compared: a changed comment must retrain nothing
    inputs: dict[str, str] = {}  # by name: a table's `Commit.identity`, or another result's recipe
    settings: dict[str, Any] = {}  # by dotted name, those of the earlier stages included

    @classmethod
    def of(cls, commit: Commit) -> Self:
        return cls.model_validate(commit.stamp)


@dataclass(frozen=True)
class Stage:
    """One kind of result. `settings` are the sections, or single settings, that shape it."""

    name: str
    version: int
    settings: tuple[str, ...] = ()
    uses: tuple[Stage, ...] = ()  # stages that it runs on the way, with no table between

    def provenance(
        self, settings: Settings, inputs: Mapping[str, Commit | Provenance | str | None]
    ) -> Provenance:
        """That of the result which this stage would compute from `inputs` now."""
        versions: dict[str, str] = {}
        inherited: dict[str, Any] = {}
        for name, source in inputs.items():
            if isinstance(source, Commit):
                versions[name] = source.identity
                inherited |= Provenance.of(source).settings
            elif isinstance(source, Provenance):
                versions[name] = source.recipe
                inherited |= source.settings
            else:
                versions[name] = source or ABSENT
        own = within(flat_settings(settings), self.settings)
        stages = {stage.name: stage.version for stage in (self, *self.uses)}
        return Provenance(
            recipe=fingerprint(stages, versions, own),
            stage_version=self.version,
            code=code_version(),
            inputs=versions,
            settings=inherited | own,
        )


@cache
def code_version() -> str:
    """The release, and a hash of the code that tells edited copies of it apart."""
    digest = hashlib.sha256()
    root = Path(__file__).parents[2]
    for package in ("patent_spark", "training"):
        for source in sorted((root / package).rglob("*.py")):
            digest.update(source.read_bytes())
    return f"{version('patent-spark')}+{digest.hexdigest()[:12]}"


def is_done(workspace: Workspace, table: str, wanted: Provenance) -> bool:
    """Whether `table` already holds the result of this recipe."""
    commit = workspace.table(table).last_commit()
    return commit is not None and Provenance.of(commit).recipe == wanted.recipe


def is_behind(workspace: Workspace, table: str, settings: Settings) -> bool:
    """Whether an input of `table` has changed since it was written, by whichever release."""
    commit = workspace.table(table).last_commit()
    return commit is None or _moved_input(workspace, Provenance.of(commit), settings) is not None


def pin(workspace: Workspace, table: str, settings: Settings) -> Commit:
    """The current version of an input table. It is an error if that is absent or out of date."""
    commit = workspace.table(table).last_commit()
    command = WRITTEN_BY[table]
    if commit is None:
        # Name the earliest stage that is missing, not the last.
        for earlier in list(WRITTEN_BY)[: list(WRITTEN_BY).index(table)]:
            pin(workspace, earlier, settings)
        raise UserError(
            f"{workspace.root} has no {table} table. Run `patent-spark {command}` first"
            + (f", on files that hold {table}." if command == "ingest" else ".")
        )
    require_current(workspace, Provenance.of(commit), settings, command)
    return commit


def pin_all(workspace: Workspace, settings: Settings, *tables: str) -> dict[str, Commit | None]:
    """As `pin`, for several. An optional table that is absent has None."""
    return {
        name: workspace.table(name).last_commit()
        if name in OPTIONAL_TABLES
        else pin(workspace, name, settings)
        for name in tables
    }


def require_current(
    workspace: Workspace, result: Provenance, settings: Settings, command: str
) -> None:
    """Refuse a result whose inputs have moved on, or that contradicts a setting the user chose."""
    if moved := _moved_input(workspace, result, settings):
        raise UserError(
            f"The {moved} table changed after `{command}` ran. Run `patent-spark {command}` "
            "again, or `patent-spark run` for all stages."
        )
    for key, wanted in given_settings(settings).items():
        if (used := result.settings.get(key, wanted)) != wanted:
            raise UserError(
                f"`{command}` ran with {key}={as_typed(used)}, not {as_typed(wanted)}. Run "
                f"`patent-spark {command}` with that setting first, or `patent-spark run` for "
                "all stages."
            )


def _moved_input(workspace: Workspace, result: Provenance, settings: Settings) -> str | None:
    for name, was in result.inputs.items():
        if name in (*WRITTEN_BY, *OPTIONAL_TABLES):
            now = pin_all(workspace, settings, name)[name]
            if (now.identity if now else ABSENT) != was:
                return name
    return None

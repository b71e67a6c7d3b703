"""What each stored result was computed from, so that no stage mixes or repeats work."""

import hashlib
from collections.abc import Mapping
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from patent_spark.errors import UserError
from patent_spark.platform.files import fingerprint
from patent_spark.platform.tables import Commit
from patent_spark.platform.workspace import Workspace
from patent_spark.settings import Settings
from patent_spark.settings.loading import flat_settings

# The command that writes each table that another stage reads.
WRITTEN_BY = {
    "patents": "ingest",
    "conveyances": "ingest",
    "events": "label",
    "survival": "label",
    "features": "features",
}


@cache
def code_version() -> str:
    """The release, and a hash of the code that tells edited copies of it apart."""
    digest = hashlib.sha256()
    root = Path(__file__).parents[2]
    for package in ("patent_spark", "training"):
        for source in sorted((root / package).rglob("*.py")):
            digest.update(source.read_bytes())
    return f"{version('patent-spark')}+{digest.hexdigest()[:12]}"


def recipe(inputs: Mapping[str, Commit], settings: Settings, *sections: str) -> dict[str, Any]:
    """The stamp of a result computed from `inputs` with the settings in `sections`."""
    tables = {name: commit.identity for name, commit in inputs.items()}
    own = {k: v for k, v in flat_settings(settings).items() if k.split(".")[0] in sections}
    inherited = {k: v for c in inputs.values() for k, v in c.stamp.get("settings", {}).items()}
    return {
        "recipe": fingerprint(tables, own, code_version()),
        "inputs": tables,
        "settings": inherited | own,
    }


def is_done(workspace: Workspace, table: str, stamp: Mapping[str, Any]) -> bool:
    """Whether `table` already holds the result of this recipe."""
    commit = workspace.table(table).last_commit()
    return commit is not None and commit.stamp.get("recipe") == stamp["recipe"]


def is_behind(workspace: Workspace, table: str, settings: Settings) -> bool:
    """Whether an input of `table` has changed since it was written, by whichever release."""
    commit = workspace.table(table).last_commit()
    return commit is None or _moved_input(workspace, commit.stamp, settings) is not None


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
    require_current(workspace, commit.stamp, settings, command)
    return commit


def require_current(
    workspace: Workspace, stamp: Mapping[str, Any], settings: Settings, command: str
) -> None:
    """Refuse a result whose inputs have moved on, or that contradicts a setting the user gave."""
    if moved := _moved_input(workspace, stamp, settings):
        raise UserError(
            f"The {moved} table changed after `{command}` ran. Run `patent-spark {command}` "
            "again, or `patent-spark run` for all stages."
        )
    wanted = flat_settings(settings)
    for key, used in stamp.get("settings", {}).items():
        section, name = key.split(".")
        given = key in wanted and name in getattr(settings, section).model_fields_set
        if given and wanted[key] != used:
            raise UserError(
                f"`{command}` ran with {key}={used}, not {wanted[key]}. Run `patent-spark "
                f"{command}` with that setting first, or `patent-spark run` for all stages."
            )


def _moved_input(workspace: Workspace, stamp: Mapping[str, Any], settings: Settings) -> str | None:
    inputs = stamp.get("inputs", {}).items()
    return next(
        (name for name, was in inputs if pin(workspace, name, settings).identity != was), None
    )

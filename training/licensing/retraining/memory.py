"""What `retrain` remembers between runs: the data that it last dealt with."""

from pathlib import Path
from typing import Any

from patent_spark.platform.files import read_json, write_json
from patent_spark.platform.workspace import Workspace

FORMAT_VERSION = 1
TABLES = ("patents", "conveyances")


def data_identity(workspace: Workspace) -> dict[str, str | None]:
    commits = {name: workspace.table(name).last_commit() for name in TABLES}
    return {name: commit.identity if commit else None for name, commit in commits.items()}


def last_settled(workspace: Workspace, model: str) -> dict[str, Any]:
    """`identity`, `rows` and `data_end` of the data on which a champion was last chosen, if any."""
    return read_json(_path(workspace, model), FORMAT_VERSION) or {}


def settle(workspace: Workspace, model: str, data_end: str) -> None:
    """From now on `retrain` leaves the champion alone until the data changes."""
    state = {
        "format_version": FORMAT_VERSION,
        "identity": data_identity(workspace),
        "rows": {name: workspace.table(name).row_count() for name in TABLES},
        "data_end": data_end,
    }
    if state != last_settled(workspace, model):
        write_json(_path(workspace, model), state)


def hold(workspace: Workspace, model: str) -> None:
    """Like `settle`, but the present data does not become the standard for the next checks."""
    state = last_settled(workspace, model) or {"format_version": FORMAT_VERSION}
    write_json(_path(workspace, model), state | {"identity": data_identity(workspace)})


def _path(workspace: Workspace, model: str) -> Path:
    return workspace.root / "retrain" / f"{model}.json"

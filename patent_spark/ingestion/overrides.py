"""The kinds that the user has chosen for conveyance texts, kept in the workspace."""

import json

from patent_spark.platform.files import check_format, write_json
from patent_spark.platform.workspace import Workspace

FORMAT_VERSION = 1
FILE_NAME = "kind_overrides.json"


def load_overrides(workspace: Workspace) -> dict[str, str]:
    """The chosen kind of each plain text."""
    path = workspace.root / FILE_NAME
    if not path.exists():
        return {}
    stored = json.loads(path.read_text())
    check_format(stored, FORMAT_VERSION, path)
    return stored["kinds"]


def save_overrides(workspace: Workspace, kinds: dict[str, str]) -> None:
    """Replace the choices. The table follows at the next `ingest` or `label`."""
    workspace.create()
    write_json(workspace.root / FILE_NAME, {"format_version": FORMAT_VERSION, "kinds": kinds})

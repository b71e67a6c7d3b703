"""The kinds that the user has chosen for conveyance texts, kept in the workspace."""

from patent_spark.errors import UserError
from patent_spark.platform.files import read_json, write_json
from patent_spark.platform.workspace import Workspace
from patent_spark.records.kinds import plain_text
from patent_spark.records.schemas import KINDS

FORMAT_VERSION = 1
FILE_NAME = "kind_overrides.json"


def load_overrides(workspace: Workspace) -> dict[str, str]:
    """The chosen kind of each plain text."""
    stored = read_json(workspace.root / FILE_NAME, FORMAT_VERSION)
    return stored["kinds"] if stored else {}


def override(workspace: Workspace, texts: list[str], kind: str) -> None:
    """Give `texts` this kind, or with `auto` the rules' own, from the next `ingest` or `label`."""
    if kind not in (*KINDS, "auto"):
        raise UserError(f"--assign {kind} is no kind. Give one of: {', '.join(KINDS)}, auto.")
    if not texts:
        raise UserError('--assign needs a text, as in: kinds "OPTION AGREEMENT" --assign other')
    chosen = load_overrides(workspace) | dict.fromkeys(map(plain_text, texts), kind)
    kinds = {text: kind for text, kind in chosen.items() if kind != "auto"}
    workspace.create()
    write_json(workspace.root / FILE_NAME, {"format_version": FORMAT_VERSION, "kinds": kinds})

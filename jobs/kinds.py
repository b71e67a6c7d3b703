"""Show the kind that conveyance texts are given, or override it."""

from jobs.cli import submit
from jobs.job import Job
from patent_spark.errors import UserError
from patent_spark.ingestion.overrides import load_overrides, override
from patent_spark.platform.console import say
from patent_spark.platform.workspace import Workspace
from patent_spark.records.kinds import conveyance_kind, plain_text
from patent_spark.records.schemas import KINDS

COMMONEST = 3
MAX_FOUND = 200


def run(job: Job) -> None:
    workspace, texts, kind = job.workspace, job.arguments.texts, job.arguments.assign
    if kind is not None:
        override(workspace, texts, kind)
        say("Saved. The next `label` or `ingest` applies it.")
    overrides = load_overrides(workspace)
    for text in texts:
        chosen = " (your override)" if plain_text(text) in overrides else ""
        say(f"{conveyance_kind(text, (), overrides)}{chosen}: {text}")
    if texts:
        return
    _say_stored(workspace, job.arguments.find)
    for text, chosen in overrides.items():
        say(f"Your override: {text} is {chosen}")


def _say_stored(workspace: Workspace, find: str | None) -> None:
    table = workspace.table("conveyances")
    if not table.exists() or not table.row_count():
        raise UserError(f"{workspace.root} holds no conveyances. Ingest some, or give a TEXT.")
    groups = table.query(
        "SELECT kind, coalesce(convey_text, '') AS text, count(*) AS n FROM t "
        "GROUP BY 1, 2 ORDER BY n DESC, text"
    ).to_pylist()
    if find is not None:
        words = plain_text(find)
        groups = [g for g in groups if g["kind"] == find or words in plain_text(g["text"])]
    for kind in KINDS:
        if found := [group for group in groups if group["kind"] == kind]:
            say(f"{kind}: rows {sum(group['n'] for group in found):,}, texts {len(found):,}")
            for group in found[: COMMONEST if find is None else MAX_FOUND]:
                say(f"  {group['n']:>10,}  {group['text']}")
    if not groups:
        say(f"No text has the words or the kind {find!r}.")


if __name__ == "__main__":
    submit("kinds")

"""Keeps the workspace's history in step with its records."""

from datetime import date
from functools import lru_cache
from pathlib import Path

from patent_spark.licensing.history.store import History
from patent_spark.licensing.labels.summary import LabelsProvenance
from patent_spark.platform.console import step
from patent_spark.platform.files import is_finished, local_copy, new_folder, write_json
from patent_spark.platform.leases import remove_all_but
from patent_spark.platform.provenance import PROVENANCE_FILE, Provenance, pin
from patent_spark.platform.scratch import scratch_space
from patent_spark.platform.stages import HISTORY
from patent_spark.platform.workspace import Workspace
from patent_spark.settings import Settings

SOURCES = ("patents", "events", "conveyances", "parties")


def history_provenance(workspace: Workspace, settings: Settings) -> Provenance:
    """That of the history up to the labels' last day."""
    inputs = {name: pin(workspace, name, settings) for name in SOURCES}
    # Out-of-date labels will do: `rollback` must work whatever has been ingested since.
    survival = workspace.table("survival").last_commit() or pin(workspace, "survival", settings)
    until = LabelsProvenance.of(survival).labels.timeline.data_end
    return HISTORY.provenance(settings, {**inputs, "until": str(until)})


def current_history(workspace: Workspace, settings: Settings) -> Path:
    """The folder of that history, which is computed if need be."""
    provenance = history_provenance(workspace, settings)
    folder = workspace.root / "history" / provenance.recipe
    if not is_finished(folder):
        # Imported only now, so that a reader of a finished history needs no Spark.
        from patent_spark.licensing.history.building import write_history

        patents, events, conveyances, parties = (
            workspace.read(name, workspace.table(name).current()) for name in SOURCES
        )
        until = date.fromisoformat(provenance.inputs["until"])
        with (
            step("Following owners through the records"),
            scratch_space(workspace) as scratch,
            new_folder(folder) as new,
        ):
            write_history(new, scratch, patents, events, conveyances, parties, until)
            write_json(new / PROVENANCE_FILE, provenance.as_json())
        remove_all_but(folder.parent, [folder.name])
    return folder


@lru_cache(maxsize=1)
def worker_history(folder: Path) -> History:
    """Spark reuses its Python workers, so each maps a history once."""
    return History.load(local_copy(folder))

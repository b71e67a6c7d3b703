"""Keeps the workspace's history in step with its records."""

from collections.abc import Mapping
from datetime import date
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from patent_spark.licensing.history.features import FACE_COLUMNS
from patent_spark.licensing.history.store import History
from patent_spark.platform.arrays import day_number, with_columns
from patent_spark.platform.console import step
from patent_spark.platform.files import fingerprint, is_finished, local_copy, new_folder
from patent_spark.platform.lineage import pin, recipe
from patent_spark.platform.storage import remove_siblings
from patent_spark.platform.tables import Commit
from patent_spark.platform.workspace import Workspace
from patent_spark.settings import Settings

SOURCES = ("patents", "events", "conveyances")
UTILITY = "FROM t WHERE patent_type = 'utility'"


def current_history(workspace: Workspace, settings: Settings) -> Path:
    """The folder of the history up to the labels' last day, which is computed if need be."""
    inputs = {name: pin(workspace, name, settings) for name in SOURCES}
    # Out-of-date labels will do: `rollback` must work whatever has been ingested since.
    labels = workspace.table("survival").last_commit() or pin(workspace, "survival", settings)
    until = labels.stamp["facts"]["timeline"]["data_end"]
    folder = workspace.root / "history" / fingerprint(recipe(inputs, settings)["recipe"], until)
    if not is_finished(folder):
        with step("Following owners through the records"), new_folder(folder) as new:
            compute_history(workspace, inputs, date.fromisoformat(until)).save(new)
        remove_siblings(folder)
    return folder


def compute_history(workspace: Workspace, inputs: Mapping[str, Commit], until: date) -> History:
    """From these versions of the `SOURCES`."""
    # Imported only now, so that a reader of a finished history needs no Spark.
    from patent_spark.licensing.history.packing import pack_history
    from patent_spark.licensing.history.records import recorded_entries

    table, version = workspace.table("patents"), inputs["patents"].version
    stored = [name for name in table.column_names(version) if name in FACE_COLUMNS]
    keys = np.sort(table.query(f"SELECT key {UTILITY}", version)["key"].to_numpy())
    batches = table.stream(f"SELECT key, {', '.join(stored)} {UTILITY}", version)
    faces = (with_columns(batch, FACE_COLUMNS) for batch in batches)
    patents, events, conveyances = (workspace.read(name, inputs[name]) for name in SOURCES)
    entries = partial(recorded_entries, patents, events, conveyances, until)
    return pack_history(faces, keys, entries, day_number(until))


@lru_cache(maxsize=1)
def worker_history(folder: Path) -> History:
    """Spark reuses its Python workers, so each maps a history once."""
    return History.load(local_copy(folder))

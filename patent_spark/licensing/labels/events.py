"""Joins conveyances to patents. Every task holds the patents' numbers, so nothing is shuffled."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from deltalake.transaction import AddAction

from patent_spark.licensing.labels.register import Register, read_register
from patent_spark.platform.arrays import day_numbers, whole
from patent_spark.platform.table_files import commit_files, file_groups, read_files, write_files
from patent_spark.platform.tables import Commit
from patent_spark.platform.tasks import Tasks
from patent_spark.platform.workspace import Workspace
from patent_spark.records.arrays import flags, map_distinct
from patent_spark.records.numbers import patents_of_keys
from patent_spark.records.parties import are_people
from patent_spark.records.schemas import NUMBERS

EVENTS = pa.schema(
    {
        "patent_id": pa.string(),
        "grant_date": pa.date32(),
        "record_id": pa.string(),
        "kind": pa.string(),
        "mentions_license": pa.bool_(),
        "executed_on": pa.date32(),
        "recorded_on": pa.date32(),
        "matched_by": pa.string(),
    }
)
ROWS_PER_TASK, TASK_SECONDS = 500_000, 0.6
NEVER = np.iinfo(np.int32).max


def join_events(workspace: Workspace, inputs: Mapping[str, Commit], stamp: dict[str, Any]) -> None:
    """Write `events`: each conveyance row that names a known patent, by any of its numbers."""
    register = read_register(workspace.table("patents"), inputs["patents"].version)
    conveyances = workspace.table("conveyances")
    groups = file_groups(conveyances, inputs["conveyances"].version, ROWS_PER_TASK)
    tasks = Tasks(workspace)

    first = np.full(len(register.keys), NEVER, np.int32)
    for patent, day in tasks.map(partial(_first_assignments, register), groups):
        first[patent] = np.minimum(first[patent], day)
    events = workspace.table("events")
    written = tasks.map(partial(_write, register, first, events.path), groups)
    commit_files(events, [file for files in written for file in files], EVENTS, stamp)


def _first_assignments(register: Register, files: list[Path]) -> tuple[np.ndarray, np.ndarray]:
    """The patents that these files assign, and the first day on which each was recorded."""
    first = np.full(len(register.keys), NEVER, np.int32)
    for rows in read_files(files, [*NUMBERS, "kind", "recorded_on"]):
        patent, _ = register.find(rows)
        assigned = (patent >= 0) & flags(pc.equal(rows["kind"], "assignment"))
        np.minimum.at(first, patent[assigned], day_numbers(rows["recorded_on"])[assigned])
    return np.flatnonzero(first < NEVER), first[first < NEVER]


def _write(
    register: Register, first: np.ndarray, folder: Path, files: list[Path]
) -> list[AddAction]:
    written = []
    columns = ("record_id", "kind", "convey_text", "executed_on", "recorded_on", "assignors")
    for rows in read_files(files, [*NUMBERS, *columns]):
        patent, by = register.find(rows)
        if (patent < 0).any():
            rows, by, patent = rows.filter(patent >= 0), by[patent >= 0], patent[patent >= 0]
        texts = pc.fill_null(whole(rows["convey_text"]), "")
        computed = {
            "patent_id": patents_of_keys(register.keys[patent])[0],
            "grant_date": pa.array(register.granted[patent], pa.date32()),
            "kind": _refined_kinds(rows, register.granted[patent], first[patent]),
            "mentions_license": map_distinct(texts, lambda t: "license" in t.lower(), pa.bool_()),
            "matched_by": pa.array(NUMBERS).take(by),
        }
        events = [computed[name] if name in computed else rows[name] for name in EVENTS.names]
        written += write_files(folder, pa.table(events, schema=EVENTS), ["kind", "matched_by"])
    return written


def _refined_kinds(rows: pa.Table, granted: np.ndarray, first_assigned: np.ndarray) -> pa.Array:
    """Tells the inventors' assignment to their employer from a sale.

    It looks only at records that were recorded earlier, so no later record changes the answer.
    """
    kinds = whole(rows["kind"])
    assigned = flags(pc.equal(kinds, "assignment"))
    initial = (day_numbers(rows["executed_on"]) <= granted) | (
        day_numbers(rows["recorded_on"]) == first_assigned
    )
    hired = initial[assigned] & are_people(whole(rows["assignors"]).filter(assigned))
    return pc.replace_with_mask(kinds, assigned, pc.if_else(hired, "employer_assignment", "sale"))

"""Joins conveyances to patents. Every task holds the patents' numbers, so nothing is shuffled."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from deltalake.transaction import AddAction

from patent_spark.platform.arrays import day_numbers, open_parquet, positions_in, whole
from patent_spark.platform.table_files import commit_files, in_tasks, live_files, write_files
from patent_spark.platform.tables import Commit
from patent_spark.platform.workspace import Workspace
from patent_spark.records.arrays import flags, map_distinct
from patent_spark.records.numbers import patent_keys, patents_of_keys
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
ROWS_PER_TASK = 1_000_000
NEVER = np.iinfo(np.int32).max


@dataclass(frozen=True)
class Register:
    """The patents in order of key, and for each kind of number those that name exactly one."""

    keys: np.ndarray
    granted: np.ndarray
    numbers: list[tuple[np.ndarray, np.ndarray]]  # ascending numbers, and the patent of each

    @classmethod
    def of(cls, patents: pa.Table) -> Self:
        """`patents` has `NUMBERS` and `grant_date`."""
        order = np.argsort(_integers(patents["patent_id"]), kind="stable")
        numbers = []
        for name in NUMBERS:
            values, rows, holders = np.unique(
                _integers(patents[name])[order], return_index=True, return_counts=True
            )
            sure = (holders == 1) & (values >= 0)
            numbers.append((values[sure], rows[sure].astype(np.int32)))
        return cls(numbers[0][0], day_numbers(patents["grant_date"])[order], numbers)

    def find(self, conveyances: pa.Table) -> tuple[np.ndarray, np.ndarray]:
        """Each row's patent, or -1, and which of `NUMBERS` named it."""
        patent, by = np.full(len(conveyances), -1), np.zeros(len(conveyances), np.int8)
        for index, (values, holders) in enumerate(self.numbers):
            open_rows = np.flatnonzero(patent < 0)
            place = positions_in(values, _integers(conveyances[NUMBERS[index]].take(open_rows)))
            found = open_rows[place >= 0]
            patent[found], by[found] = holders[place[place >= 0]], index
        return patent, by


def join_events(workspace: Workspace, inputs: Mapping[str, Commit], stamp: dict[str, Any]) -> None:
    """Write `events`: each conveyance row that names a known patent, by any of its numbers."""
    register = Register.of(
        workspace.table("patents").query(
            f"SELECT {', '.join(NUMBERS)}, grant_date FROM t", inputs["patents"].version
        )
    )
    files = live_files(workspace.table("conveyances"), inputs["conveyances"].version)
    task = np.cumsum([0, *(file["num_records"] for file in files)])[:-1] // ROWS_PER_TASK
    tasks = [[files[i]["path"] for i in np.flatnonzero(task == n)] for n in np.unique(task)]

    first = np.full(len(register.keys), NEVER, np.int32)
    for patent, day in in_tasks(workspace, partial(_first_assignments, register), tasks):
        first[patent] = np.minimum(first[patent], day)
    events = workspace.table("events")
    written = in_tasks(workspace, partial(_write, register, first, events.path), tasks)
    commit_files(events, [file for files in written for file in files], EVENTS, stamp)


def _first_assignments(register: Register, files: list[Path]) -> tuple[np.ndarray, np.ndarray]:
    """The patents that these files assign, and the first day on which each was recorded."""
    first = np.full(len(register.keys), NEVER, np.int32)
    for rows in _read(files, "kind", "recorded_on"):
        patent, _ = register.find(rows)
        assigned = (patent >= 0) & flags(pc.equal(rows["kind"], "assignment"))
        np.minimum.at(first, patent[assigned], day_numbers(rows["recorded_on"])[assigned])
    return np.flatnonzero(first < NEVER), first[first < NEVER]


def _write(
    register: Register, first: np.ndarray, folder: Path, files: list[Path]
) -> list[AddAction]:
    written = []
    columns = ("record_id", "kind", "convey_text", "executed_on", "recorded_on", "assignors")
    for rows in _read(files, *columns):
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


def _read(files: list[Path], *columns: str) -> Iterator[pa.Table]:
    for path in files:
        with open_parquet(path) as file:
            yield file.read([*NUMBERS, *columns], use_threads=False)


def _integers(numbers: pa.ChunkedArray) -> np.ndarray:
    return pc.fill_null(patent_keys(whole(numbers)), -1).to_numpy()

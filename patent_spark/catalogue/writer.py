"""Replaces parts of the catalogue. Readers keep the old file, so the work is done on a copy."""

import itertools
import shutil
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import duckdb
import pyarrow as pa

from patent_spark.catalogue.contents import (
    DATABASE_FILE,
    Contents,
    PartProvenance,
    catalogues_folder,
)
from patent_spark.platform.files import fingerprint, is_finished, local_copy, new_folder
from patent_spark.platform.leases import remove_all_but
from patent_spark.platform.storage import file_sizes, is_remote
from patent_spark.platform.workspace import Workspace
from patent_spark.records.numbers import key_array

WRITING = {
    "storage_compatibility_version": "v1.0.0",  # later ones compress text three times as slowly
    "default_block_size": "32768",  # a lookup reads a whole block of each column
    "memory_limit": "1GiB",
}


class PartWriter:
    """Adds tables to one schema, from several threads at once. Other files go into `folder`."""

    def __init__(self, database: duckdb.DuckDBPyConnection, schema: str, folder: Path) -> None:
        self._database, self._schema, self.folder = database, schema, folder
        folder.mkdir()
        database.execute(f"CREATE SCHEMA {schema}")

    def add(
        self,
        name: str,
        batches: Iterable[pa.Table],
        index: str | None = "key",
        order_by: str | None = None,
    ) -> None:
        """Stream at least one batch into a new table.

        Rows are found quickly by the column of the `index`, and by ranges of what they are sorted
        by, since DuckDB knows each block's least and greatest value.
        """
        rest = iter(batches)
        first = next(rest)
        parts = (
            part
            for rows in itertools.chain([first], rest)
            for part in rows.cast(first.schema).to_batches()
        )
        table = f"{self._schema}.{name}"
        with self._database.cursor() as cursor:
            # As a bare stream: DuckDB would have PyArrow read far ahead in a reader.
            stream = pa.RecordBatchReader.from_batches(first.schema, parts).__arrow_c_stream__()
            rows = cursor.from_arrow(stream)
            (rows.order(order_by) if order_by else rows).create(table)
            if index:
                cursor.execute(f"CREATE INDEX {name}_{index} ON {table} ({index})")

    def add_sorted_copy(self, source: str, columns: str, by: str) -> None:
        """The table `SOURCE_by_BY`. For thousands of rows it is quicker than an index."""
        table = f"{self._schema}.{source}"
        with self._database.cursor() as cursor:
            cursor.execute(
                f"CREATE TABLE {table}_by_{by} AS SELECT {columns} FROM {table} ORDER BY {by}"
            )


@dataclass(frozen=True)
class Part:
    name: str
    provenance: PartProvenance
    write: Callable[[PartWriter], None]


def is_current(workspace: Workspace, part: str, wanted: PartProvenance) -> bool:
    """Whether the catalogue already holds this part, from these inputs."""
    held = _held(workspace).get(part)
    return held is not None and held.recipe == wanted.recipe


def replace_parts(workspace: Workspace, parts: Sequence[Part]) -> None:
    """Publish a catalogue with these `parts`, and with the other parts of the current one."""
    before, held = Contents.latest(workspace), _held(workspace)
    wanted = held | {part.name: part.provenance for part in parts}
    name = fingerprint({part: provenance.recipe for part, provenance in wanted.items()})
    folder = catalogues_folder(workspace) / name
    if not is_finished(folder):
        with new_folder(folder) as new:
            if before and held.keys() - {part.name for part in parts}:
                replaced = shutil.ignore_patterns(*(part.name for part in parts))
                current = local_copy(before.folder(workspace))
                shutil.copytree(current, new, ignore=replaced, dirs_exist_ok=True)
            _write(new, parts)
    Contents(name=name, parts=wanted, file_sizes=file_sizes(folder)).publish(workspace)
    # Nothing tells whether a reader is still copying a remote catalogue.
    remove_all_but(folder.parent, [name, before.name] if before and is_remote(folder) else [name])


def keyed(batches: Iterable[pa.Table]) -> Iterable[pa.Table]:
    """With each row's `patent_id` as a `key`, and without the rows that have none."""
    for rows in batches:
        keys = key_array(rows["patent_id"])
        rows = rows.drop_columns("patent_id").add_column(0, "key", [keys])
        yield rows if (keys >= 0).all() else rows.filter(keys >= 0)


def _held(workspace: Workspace) -> dict[str, PartProvenance]:
    contents = Contents.latest(workspace)
    return contents.parts if contents and is_finished(contents.folder(workspace)) else {}


def _write(folder: Path, parts: Sequence[Part]) -> None:
    with duckdb.connect(folder / DATABASE_FILE, config=dict(WRITING)) as database:
        database.execute("SET enable_progress_bar = false")
        for part in parts:
            database.execute(f"DROP SCHEMA IF EXISTS {part.name} CASCADE")
        database.execute("CHECKPOINT")  # which frees the dropped tables' blocks for the new ones
        for part in parts:
            part.write(PartWriter(database, part.name, folder / part.name))

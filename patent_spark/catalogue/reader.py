"""Queries on one catalogue, from any number of threads."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import duckdb
import numpy as np
import pyarrow as pa

from patent_spark.catalogue.contents import DATABASE_FILE, Contents
from patent_spark.catalogue.party_directory import COLUMNS, PartyDirectory
from patent_spark.errors import UserError
from patent_spark.platform.arrays import combine_chunks, positions_in
from patent_spark.platform.files import local_copy
from patent_spark.platform.leases import ReadLease
from patent_spark.platform.ragged import spread
from patent_spark.platform.workspace import Workspace

MOST_KEYS_BY_INDEX = 20_000  # for more, one pass over the table is quicker
LEAST_MEMORY_BYTES = 400 << 20
READING: dict[str, Any] = {
    "enable_external_access": False,
    "threads": 1,  # a query takes milliseconds, and the explorer runs several at once
    "temp_directory": "",  # a reader writes nothing
}


@dataclass(frozen=True)
class KeyedRows:
    """Some rows of a table, in order of `key`. The rows of one key are in their stored order."""

    table: pa.Table
    keys: np.ndarray  # ascending and distinct
    starts: np.ndarray  # `keys[i]` has the rows from `starts[i]` up to `starts[i + 1]`

    def rows_of(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For every row of these keys: the place of its key among them, and its own in `table`."""
        return spread(self.starts, positions_in(self.keys, keys))

    def of(self, keys: np.ndarray) -> tuple[np.ndarray, pa.Table]:
        """As `rows_of`, with the rows themselves."""
        places, rows = self.rows_of(keys)
        return places, self.table.take(rows)

    def first_of(self, keys: np.ndarray) -> pa.Table:
        """One row for each key, which is all null where the table has none."""
        places = positions_in(self.keys, keys)
        return self.table.take(pa.array(self.starts[places], mask=places < 0))


class Catalogue:
    """It stays readable when a job replaces it."""

    def __init__(self, folder: Path, contents: Contents) -> None:
        self.folder, self.contents = local_copy(folder), contents
        self._lease = ReadLease(self.folder)
        # Enough for the indexes, which stay in memory. The rest is a cache of blocks.
        memory = LEAST_MEMORY_BYTES + contents.file_sizes[DATABASE_FILE] // 10
        config = READING | {"memory_limit": f"{memory}B"}
        self._database = duckdb.connect(self.folder / DATABASE_FILE, True, config)
        self._database.execute(f"SET index_scan_max_count = {10 * MOST_KEYS_BY_INDEX}")

    @classmethod
    def open(cls, workspace: Workspace) -> Self | None:
        """The current catalogue, if there is one."""
        tried = None
        # A job may replace the catalogue between our reading its name and opening it.
        while (contents := Contents.latest(workspace)) and contents != tried:
            with suppress(FileNotFoundError):
                try:
                    return cls(contents.folder(workspace), contents)
                except duckdb.IOException as error:
                    raise UserError(f"{error}. {contents.repair(workspace)}") from None
            tried = contents
        return None

    @cached_property
    def parties(self) -> PartyDirectory:
        return PartyDirectory.of(self.query(f"SELECT {COLUMNS} FROM records.parties"))

    def query(self, sql: str, *values: Any) -> pa.Table:
        """Each `?` in `sql` takes one of the `values`. Users' text goes in only that way."""
        with self._database.cursor() as cursor:
            return cursor.sql(sql, params=values).to_arrow_table()

    def column(self, sql: str, *values: Any) -> np.ndarray:
        """The result of a query for one column."""
        return np.asarray(combine_chunks(self.query(sql, *values)[0]))

    def fetch(self, table: str, columns: Sequence[str], keys: np.ndarray) -> KeyedRows:
        """The rows that have any of these keys."""
        selected = ", ".join(["rowid", "key", *columns])
        rows = self.query(f"SELECT {selected} FROM {table} WHERE {key_among(keys)}")
        order = np.lexsort([rows["rowid"], rows["key"]])
        found, starts = np.unique(rows["key"].to_numpy()[order], return_index=True)
        return KeyedRows(rows.select(columns).take(order), found, np.append(starts, len(rows)))


def key_among(keys: np.ndarray) -> str:
    """A condition in SQL. DuckDB uses an index only for keys that are written out in it."""
    listed = ",".join(map(str, np.unique(keys).astype(np.int64).tolist())) or "NULL"
    if len(keys) <= MOST_KEYS_BY_INDEX:
        return f"key IN ({listed})"
    return f"key IN (SELECT unnest('[{listed}]'::BIGINT[]))"

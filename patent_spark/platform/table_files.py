"""A Delta table as its Parquet files, which Python tasks read and write themselves.

Rows that are made in Arrow would take as long again to pass through the JVM.
"""

import json
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from deltalake import CommitProperties, Schema
from deltalake.transaction import AddAction, create_table_with_add_actions

from patent_spark.errors import UserError
from patent_spark.platform.arrays import open_parquet
from patent_spark.platform.storage import for_arrow, make_folder
from patent_spark.platform.tables import LOG_RETENTION, Table, stamp_text

FILE_ROWS = 50_000  # updating one row rewrites its file


def live_files(table: Table, version: int) -> list[dict[str, Any]]:
    """The log's entry for each file of `version`: the folder holds dead ones too."""
    pinned = table.open(version)
    if "deletionVectors" in (pinned.protocol().reader_features or ()):
        raise UserError(
            f"{table.path} has deletion vectors, so its files cannot be read one by one. "
            "Move that folder out of the workspace and run the same command again. The table is "
            "then made anew from what was ingested, without any changes of your own."
        )
    files = pa.table(pinned.get_add_actions(flatten=True)).to_pylist()
    return [file | {"path": table.path / unquote(file["path"])} for file in files]


def file_groups(table: Table, version: int, rows: int) -> list[list[Path]]:
    """The files of `version`, in groups of about `rows` rows."""
    files = live_files(table, version)
    group = np.cumsum([0, *(file["num_records"] for file in files)])[:-1] // rows
    return [[files[i]["path"] for i in np.flatnonzero(group == n)] for n in np.unique(group)]


def read_files(files: Sequence[Path], columns: Sequence[str]) -> Iterator[pa.Table]:
    """Some columns of each file in turn."""
    for path in files:
        with open_parquet(path) as file:
            yield file.read(list(columns), use_threads=False)


def write_files(folder: Path, rows: pa.Table, repetitive: Sequence[str]) -> list[AddAction]:
    """Files that are part of no version until `commit_files` lists them."""
    make_folder(folder)
    return [
        _write_file(folder, rows.slice(start, FILE_ROWS), repetitive)
        for start in range(0, len(rows), FILE_ROWS)
    ]


def commit_files(
    table: Table, files: list[AddAction], schema: pa.Schema, stamp: Mapping[str, Any]
) -> None:
    """Make `files` the table's whole content, in one commit."""
    about = CommitProperties({"userMetadata": stamp_text(stamp)})
    if table.exists():
        table.open().create_write_transaction(
            [*files], "overwrite", schema, commit_properties=about
        )
        return
    make_folder(table.path)
    create_table_with_add_actions(
        str(table.path),
        Schema.from_arrow(schema),
        files,
        configuration={"delta.logRetentionDuration": LOG_RETENTION},
        storage_options=table.storage_options,
        commit_properties=about,
    )


def _write_file(folder: Path, rows: pa.Table, repetitive: Sequence[str]) -> AddAction:
    path = folder / f"part-{uuid.uuid4()}.snappy.parquet"
    name, filesystem = for_arrow(path)
    keyed = ["key"] if "key" in rows.column_names else []
    pq.write_table(
        rows, name, filesystem=filesystem, use_dictionary=list(repetitive), write_statistics=keyed
    )
    statistics = {
        "numRecords": len(rows),
        "minValues": {key: pc.min(rows[key]).as_py() for key in keyed},
        "maxValues": {key: pc.max(rows[key]).as_py() for key in keyed},
        "nullCount": {column: rows[column].null_count for column in rows.column_names},
    }
    now = int(1000 * time.time())
    return AddAction(path.name, path.stat().st_size, {}, now, True, json.dumps(statistics))

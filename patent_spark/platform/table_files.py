"""A Delta table as its Parquet files, which Python tasks read and write themselves.

Rows that are made in Arrow would take as long again to pass through the JVM.
"""

import json
import time
import uuid
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from deltalake import CommitProperties, Schema
from deltalake.transaction import AddAction, create_table_with_add_actions

from patent_spark.errors import UserError
from patent_spark.platform.storage import for_arrow, make_folder
from patent_spark.platform.tables import LOG_RETENTION, Table, stamp_text
from patent_spark.platform.workspace import Workspace

Item = TypeVar("Item")
Result = TypeVar("Result")
FILE_ROWS = 50_000  # updating one row rewrites its file


def in_tasks(
    workspace: Workspace, work: Callable[[Item], Result], items: Sequence[Item]
) -> list[Result]:
    """`work` on each item, in a Spark task of its own. A single item is not worth Spark's start."""
    if len(items) < 2:
        return list(map(work, items))
    context = workspace.spark.sparkContext
    shared = context.broadcast(work)
    try:
        return context.parallelize(items, len(items)).map(lambda i: shared.value(i)).collect()
    finally:
        shared.destroy()


def live_files(table: Table, version: int) -> list[dict[str, Any]]:
    """The log's entry for each file of `version`: the folder holds dead ones too."""
    pinned = table.open(version)
    if "deletionVectors" in (pinned.protocol().reader_features or ()):
        raise UserError(
            f"{table.path} has deletion vectors, so its files cannot be read one by one. "
            "Delete that folder and run the same command again."
        )
    files = pa.table(pinned.get_add_actions(flatten=True)).to_pylist()
    return [file | {"path": table.path / unquote(file["path"])} for file in files]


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

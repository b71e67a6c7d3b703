"""Compacts and vacuums Delta tables, with no JVM."""

from collections.abc import Collection

from patent_spark.platform.tables import Table
from patent_spark.platform.workspace import Workspace

# Small enough that updating one row of a daily file does not rewrite much.
TARGET_FILE_BYTES = 32 << 20


def all_tables(workspace: Workspace) -> list[Table]:
    """The tables, and the embedding caches."""
    paths = [*workspace.root.glob("tables/*"), *workspace.root.glob("embeddings/*")]
    return [table for table in map(Table, sorted(paths, key=str)) if table.exists()]


def compact(table: Table) -> int:
    """Merge small files, and return how many were merged. No row changes."""
    return int(table.open().optimize.compact(target_size=TARGET_FILE_BYTES)["numFilesRemoved"])


def vacuum(table: Table, keep_hours: int, keep_versions: Collection[int]) -> int:
    """Delete files that have been out of use for `keep_hours`, those of killed writes included."""
    deleted = table.open().vacuum(
        keep_hours,
        dry_run=False,
        enforce_retention_duration=False,
        full=True,
        keep_versions=sorted(keep_versions) or None,
    )
    return len(deleted)

"""Finds a workspace's files that are cut or missing, by their sizes, and names the repair."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from patent_spark.catalogue.contents import Contents
from patent_spark.errors import UserError, one_line
from patent_spark.ingestion.ledger import Ledger
from patent_spark.platform.mlflow_files import check_store
from patent_spark.platform.storage import file_sizes
from patent_spark.platform.tables import Table
from patent_spark.platform.workspace import Workspace


def check_for_damage(workspace: Workspace) -> None:
    """Raises a `UserError` for the first damaged file. It reads no rows."""
    for table in workspace.all_tables():
        _check_table(table)
    ledger = Ledger.load(workspace)
    ledger.check_source_of(workspace)
    sizes = {run.path: run.stored_bytes for reading in ledger.readings() for run in reading.runs}
    if fault := _first_fault(ledger.folder, sizes):
        raise UserError(
            f"{fault} Restore it from a backup, or ingest all source files into a new --workspace."
        )
    check_store(workspace.root)
    # A catalogue that is gone altogether is a deleted cache, which `score` writes again.
    catalogue = Contents.latest(workspace)
    if catalogue and (folder := catalogue.folder(workspace)).exists():
        fault = _first_fault(folder, catalogue.file_sizes)
        if fault:
            raise UserError(f"{fault} {catalogue.repair(workspace)}")


@contextmanager
def naming_damage(workspace: Workspace) -> Iterator[None]:
    """If the block fails in a way that names no remedy, look for a damaged file behind it."""
    try:
        yield
    except UserError:
        raise
    except Exception:
        check_for_damage(workspace)
        raise


def _check_table(table: Table) -> None:
    from deltalake.exceptions import DeltaError

    try:
        fault = _first_fault(table.path, table.file_sizes())
    except DeltaError as error:
        fault = f"{table.path / '_delta_log'} cannot be read ({one_line(error)})."
    if fault:
        raise UserError(
            f"{fault} Restore it from a backup. Or delete the folder {table.path}, and run "
            "`patent-spark run PATH` or `patent-spark patentability PATH` to write it again."
        )


def _first_fault(folder: Path, listed: Mapping[str, int | None]) -> str | None:
    """`listed` has the bytes that each file within `folder` was written with, if they are known."""
    sizes = file_sizes(folder) if listed else {}
    for name, size in listed.items():
        if name not in sizes:
            return f"{folder / name} is missing."
        if size not in (None, sizes[name]):
            return f"{folder / name} is damaged: it has {sizes[name]:,} bytes, not {size:,}."
    return None

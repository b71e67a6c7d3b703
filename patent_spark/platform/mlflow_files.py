"""The MLflow store that a workspace holds itself, tended without importing MLflow."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from patent_spark.errors import UserError
from patent_spark.platform.storage import is_remote

EXPERIMENT = "patent-spark"
DATABASE, ARTIFACTS = "mlflow.db", "mlartifacts"
# MLflow stores whole paths, in these columns, and has no call that changes them.
PATH_COLUMNS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)


def follow_move(root: Path) -> None:
    """After a workspace was moved, copied or restored, point its store at its own artifacts."""
    if is_remote(root) or not (root / DATABASE).exists():
        return
    here = root / ARTIFACTS
    # A store that is read-only or damaged is left to the commands that need it.
    with suppress(sqlite3.Error), closing(sqlite3.connect(root / DATABASE)) as store, store:
        sql = "SELECT artifact_location FROM experiments WHERE name = ?"
        (there,) = store.execute(sql, (EXPERIMENT,)).fetchone() or (str(here),)
        # If only the other folder exists, another workspace has been given this store.
        if there == str(here) or (Path(there).exists() and not here.exists()):
            return
        for table, column in PATH_COLUMNS:
            store.execute(
                f"UPDATE {table} SET {column} = :here || substr({column}, length(:there) + 1) "
                f"WHERE instr({column} || '/', :there || '/') = 1",
                {"here": str(here), "there": there},
            )


def check_store(root: Path) -> None:
    """Name a damaged database at once. MLflow would retry it for minutes, or start it afresh."""
    database = root / DATABASE
    if is_remote(root) or not database.exists():
        return
    try:
        with closing(sqlite3.connect(database)) as store:
            is_whole = store.execute("PRAGMA quick_check").fetchone() == ("ok",)
    except sqlite3.OperationalError:  # locked or read-only, which is no damage
        return
    except sqlite3.DatabaseError:
        is_whole = False
    if not is_whole or (not database.stat().st_size and any(root.glob(f"{ARTIFACTS}/*"))):
        raise UserError(
            f"{database} is damaged. Restore it from a backup. Or delete it and run `patent-spark "
            "run PATH`, which registers the latest model again; the earlier champions are lost."
        )

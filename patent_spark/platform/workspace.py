"""The folder that holds everything a run stores."""

import copy
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from patent_spark.errors import UserError
from patent_spark.platform.files import fingerprint, read_json, write_json
from patent_spark.platform.mlflow_files import DATABASE, follow_move
from patent_spark.platform.prerequisites import cache_folder
from patent_spark.platform.storage import is_remote, is_s3, location, spark_uri
from patent_spark.platform.tables import Commit, Table
from patent_spark.platform.visibility import check_workspace
from patent_spark.records.schemas import LAYOUTS

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

FORMAT_VERSION = 2  # 1 kept no settings
# Each event has its own of these. The other tables, the history and the embeddings are shared.
EVENT_TABLES = ("survival", "features", "predictions", "scores", "comparables", "candidates")
# Where `deltalake`, which reads the tables for the commands that start no JVM, can read them.
REMOTE_SCHEMES = ("s3a", "s3", "gs", "abfss", "abfs", "hdfs")


class Workspace:
    """Paths, tables and, on first use, the Spark session.

    It shows the results of the first event of `label.event`. `for_event` shows another's.
    """

    def __init__(self, where: str | Path, sources: Sequence[str] = ()) -> None:
        """`sources` are the paths to be ingested, for which executors may need credentials."""
        where = where if isinstance(where, str) else spark_uri(where)
        scheme, is_uri, _ = where.partition("://")
        if is_uri and scheme not in ("file", *REMOTE_SCHEMES):
            raise UserError(
                f"--workspace cannot be a {scheme}:// URI, since `deltalake` reads no tables "
                f"there. Give a folder, or a URI of one of {', '.join(REMOTE_SCHEMES)}."
            )
        self.root = location(where)
        self._has_s3_sources = any(is_s3(location(source)) for source in sources)
        self._is_checked = False
        self.event_suffix = ""  # ends the names of an event's own tables and folders
        if self.root.is_file():
            raise UserError(f"--workspace {where} is a file. Give a folder.")
        self._stamp = self.root / "workspace.json"
        self.stored_settings()  # refuses a newer format
        follow_move(self.root)

    def exists(self) -> bool:
        """Whether any command has written here."""
        return self._stamp.exists()

    def create(self) -> None:
        """Make the folder and stamp it with the format version."""
        if not self.exists():
            self.store_settings({})
        self.log_file.parent.mkdir(parents=True, exist_ok=True)

    def stored_settings(self) -> dict[str, Any] | None:
        """By dotted name. None in format 1, which `kept_settings` makes up for."""
        stored = read_json(self._stamp, FORMAT_VERSION)
        return stored.get("settings") if stored else {}

    def store_settings(self, settings: Mapping[str, Any]) -> None:
        write_json(self._stamp, {"format_version": FORMAT_VERSION, "settings": settings})

    def for_event(self, event: str, events: Sequence[str]) -> Self:
        """This workspace as one of its `events` sees it."""
        view = copy.copy(self)
        view.event_suffix = "" if event in events[:1] else f"_{event}"
        return view

    def undo_create(self) -> None:
        """Remove the stamp, the log, and the folders that hold nothing else."""
        self._stamp.unlink()
        if not is_remote(self.root):
            self.log_file.unlink(missing_ok=True)
            for folder in (self.log_file.parent, self.root):
                with suppress(OSError):
                    folder.rmdir()

    def table(self, name: str) -> Table:
        """The Delta table `tables/NAME`, which need not exist yet."""
        suffix = self.event_suffix if name in EVENT_TABLES else ""
        return Table(self.root / "tables" / f"{name}{suffix}")

    def all_tables(self) -> list[Table]:
        """Those of every event, and the embedding caches."""
        paths = [*self.root.glob("tables/*"), *self.root.glob("embeddings/*")]
        return [table for table in map(Table, sorted(paths, key=str)) if table.exists()]

    def read(self, name: str, commit: Commit | None) -> DataFrame:
        """The table as it was at `commit`, or with no rows if it is absent.

        A column that an earlier release did not write is null.
        """
        from pyspark.sql import functions as F

        spark = self.spark
        rows = self.table(name).read(spark, commit.version) if commit else spark.range(0).select()
        lacking = {n: kind for n, kind in LAYOUTS.get(name, {}).items() if n not in rows.columns}
        nulls = {name: F.lit(None).cast(kind) for name, kind in lacking.items()}
        return rows.withColumns(nulls) if nulls else rows

    @property
    def spark(self) -> SparkSession:
        """Starting Spark takes seconds: decide that there is work to do before asking for it."""
        from patent_spark.platform.spark import spark_session

        self.create()
        spark = spark_session(self.log_file, is_s3(self.root), self._has_s3_sources)
        if not self._is_checked:
            check_workspace(spark, self.root)
            self._is_checked = True
        return spark

    @property
    def log_file(self) -> Path:
        """Where Spark, its workers and Horovod write their own logs."""
        if is_remote(self.root):  # a log is appended to, which an object store cannot do
            return cache_folder() / "logs" / f"{self.root.name}-{fingerprint(str(self.root))}.log"
        return self.root / "logs" / "spark.log"

    @property
    def tracking_uri(self) -> str:
        """MLflow's store. It may hold a password, so it is never printed as it is."""
        if given := os.environ.get("MLFLOW_TRACKING_URI"):
            return given
        if is_remote(self.root):
            raise UserError(
                "A remote workspace cannot hold MLflow's database. Set MLFLOW_TRACKING_URI to an "
                "MLflow server."
            )
        return f"sqlite:///{self.root / DATABASE}"

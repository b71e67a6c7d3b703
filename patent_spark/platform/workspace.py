"""The folder that holds everything a run stores."""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING

from patent_spark.errors import UserError
from patent_spark.platform.files import check_format, fingerprint, write_json
from patent_spark.platform.prerequisites import cache_folder
from patent_spark.platform.storage import is_remote, location
from patent_spark.platform.tables import Commit, Table

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

FORMAT_VERSION = 1


class Workspace:
    """Paths, tables and, on first use, the Spark session."""

    def __init__(self, where: str | Path) -> None:
        self.root = location(str(where))
        if self.root.is_file():
            raise UserError(f"--workspace {where} is a file. Give a folder.")
        self._stamp = self.root / "workspace.json"
        if self.exists():
            check_format(json.loads(self._stamp.read_text()), FORMAT_VERSION, self.root)

    def exists(self) -> bool:
        """Whether any command has written here."""
        return self._stamp.exists()

    def create(self) -> None:
        """Make the folder and stamp it with the format version."""
        if not self.exists():
            write_json(self._stamp, {"format_version": FORMAT_VERSION})
        self.log_file.parent.mkdir(parents=True, exist_ok=True)

    def table(self, name: str) -> Table:
        """The Delta table `tables/NAME`, which need not exist yet."""
        return Table(self.root / "tables" / name)

    def read(self, name: str, commit: Commit) -> "DataFrame":
        """The table as it was at `commit`."""
        return self.table(name).read(self.spark, commit.version)

    @property
    def spark(self) -> "SparkSession":
        """Starting Spark takes seconds: decide that there is work to do before asking for it."""
        from patent_spark.platform.spark import spark_session

        self.create()
        return spark_session(self.log_file, s3=is_remote(self.root))

    @property
    def log_file(self) -> Path:
        """Where Spark, its workers and Horovod write their own logs."""
        if is_remote(self.root):  # a log is appended to, which S3 cannot do
            return cache_folder() / "logs" / f"{self.root.name}-{fingerprint(str(self.root))}.log"
        return self.root / "logs" / "spark.log"

    @property
    def tracking_uri(self) -> str:
        """MLflow's store. It may hold a password, so it is never printed as it is."""
        if given := os.environ.get("MLFLOW_TRACKING_URI"):
            return given
        if is_remote(self.root):
            raise UserError(
                "A workspace on S3 cannot hold MLflow's database. Set MLFLOW_TRACKING_URI to an "
                "MLflow server."
            )
        return f"sqlite:///{self.root / 'mlflow.db'}"

"""The pinned tables that the licensing parts are written from."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pyarrow as pa
from pyspark.sql import DataFrame

from patent_spark.catalogue.patents import listing
from patent_spark.platform.scratch import Scratch
from patent_spark.platform.tables import Commit
from patent_spark.platform.workspace import Workspace


@dataclass(frozen=True)
class Inputs:
    """Spark does the joins. Columns that are only copied are streamed without it."""

    workspace: Workspace
    commits: Mapping[str, Commit]
    history: Path
    scratch: Scratch

    def read(self, table: str) -> DataFrame:
        return self.workspace.read(table, self.commits[table])

    def stream(self, table: str, columns: Sequence[str]) -> Iterator[pa.Table]:
        sql = f"SELECT {', '.join(columns)} FROM t"
        return self.workspace.table(table).stream(sql, self.commits[table].version)

    @cached_property
    def listing(self) -> DataFrame:
        return self.scratch.keep(listing(*map(self.read, ("patents", "legal_status", "parties"))))

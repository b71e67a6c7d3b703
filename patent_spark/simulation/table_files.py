"""Delimited files that are written a chunk at a time."""

from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.csv as csv


class TableFiles:
    """The files in a folder. Each is opened with its first rows."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._files: dict[str, csv.CSVWriter] = {}

    def close(self) -> None:
        for file in self._files.values():
            file.close()

    def _append(self, name: str, **columns: Any) -> None:
        count = len(next(iter(columns.values())))
        table = pa.table(
            {
                key: pa.repeat(value, count) if isinstance(value, str | int | None) else value
                for key, value in columns.items()
            }
        )
        if name not in self._files:
            path = self._folder / name
            path.parent.mkdir(exist_ok=True)
            options = csv.WriteOptions(delimiter="\t" if path.suffix == ".tsv" else ",")
            self._files[name] = csv.CSVWriter(path, table.schema, write_options=options)
        self._files[name].write(table)

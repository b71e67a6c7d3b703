"""Rows on disk that are fetched by number in microseconds, and take no memory until then."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa

from patent_spark.platform.mapped import load_arrays, save_arrays
from patent_spark.platform.ragged import Ragged

BLOCK_ROWS = 32


class Shelf:
    """Any number of rows for each of some numbered owners, in small Arrow blocks."""

    def __init__(self, folder: Path) -> None:
        self._blocks = pa.ipc.open_file(pa.OSFile(str(folder / "rows.arrow")))
        self._places = load_arrays(Ragged, folder)

    def take(self, owners: np.ndarray) -> tuple[np.ndarray, pa.Table]:
        """For each row of `owners`, the place of its owner among them; and the rows."""
        found, places = self._places.take(owners)
        blocks, offsets = np.divmod(places, BLOCK_ROWS)
        read = {block: self._blocks.get_batch(block) for block in set(blocks.tolist())}
        pairs = zip(blocks.tolist(), offsets.tolist(), strict=True)
        rows = [read[block].slice(offset, 1) for block, offset in pairs]
        return found, pa.Table.from_batches(rows, self._blocks.schema).combine_chunks()


class ShelfWriter:
    """Takes rows in any order."""

    def __init__(self, file: pa.ipc.RecordBatchFileWriter, schema: pa.Schema) -> None:
        self._file, self._schema = file, schema
        self.owners = [np.zeros(0, np.int32)]

    def add(self, owners: np.ndarray, rows: pa.Table) -> None:
        """A row whose owner is -1 is never found."""
        rows = rows.select(self._schema.names).cast(self._schema).combine_chunks()
        self._file.write_table(rows, BLOCK_ROWS)
        unused = np.full(-len(rows) % BLOCK_ROWS, -1)  # the rest of the last block
        self.owners.append(np.concatenate([owners, unused], dtype=np.int32))


@contextmanager
def new_shelf(folder: Path, schema: pa.Schema, owner_count: int) -> Iterator[ShelfWriter]:
    folder.mkdir(parents=True)
    with pa.ipc.new_file(folder / "rows.arrow", schema) as file:
        writer = ShelfWriter(file, schema)
        yield writer
    owners = np.concatenate(writer.owners)
    save_arrays(Ragged.of(owners, np.arange(len(owners)), owner_count), folder)

"""The only module that imports Petastorm, and what makes it run on a current PyArrow.

Petastorm's `Reader` finds row groups through PyArrow's legacy `ParquetDataset`, which is gone.
Here its pieces are the planned chunks, and a worker class of ours decodes them in its thread pool.
"""

import sys
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np
import pyarrow as pa

from patent_spark.platform.arrays import open_parquet
from training.streaming.plan import Chunk, Span

CHUNKS_AHEAD = 2

# Petastorm imports these removed classes, and never uses them on this path.
REMOVED = {"pyarrow.filesystem": "LocalFileSystem", "pyarrow.hdfs": "HadoopFileSystem"}
for module_name, class_name in REMOVED.items():
    sys.modules[module_name] = ModuleType(module_name)
    setattr(sys.modules[module_name], class_name, type(class_name, (), {}))
try:
    import petastorm.reader
    from petastorm.unischema import Unischema, UnischemaField
    from petastorm.workers_pool import thread_pool
    from petastorm.workers_pool.worker_base import WorkerBase
finally:
    for module_name in REMOVED:
        del sys.modules[module_name]


@dataclass(frozen=True)
class _Dataset:
    pieces: Sequence[Chunk]
    schema: pa.Schema
    decode: Callable[[pa.Table], Any]


def _unischema(dataset: _Dataset) -> Unischema:
    return Unischema(
        "rows", [UnischemaField(name, np.object_, ()) for name in dataset.schema.names]
    )


petastorm.reader.pq = SimpleNamespace(ParquetDataset=lambda dataset, **_: dataset)
petastorm.reader.dataset_metadata = SimpleNamespace(load_row_groups=lambda dataset: dataset.pieces)
petastorm.reader.infer_or_load_unischema = _unischema
# Idle threads would wake a thousand times a second, and take the interpreter from the trainer.
thread_pool.IO_TIMEOUT_INTERVAL_S = 0.01


class _ChunkWorker(WorkerBase):
    def __init__(self, worker_id: int, publish: Callable[[Any], None], args: Sequence[Any]) -> None:
        super().__init__(worker_id, publish, args)
        self._dataset: _Dataset = args[1]

    @staticmethod
    def new_results_queue_reader() -> SimpleNamespace:
        return SimpleNamespace(batched_output=True, read_next=lambda pool, *_: pool.get_results())

    def process(self, piece_index: int, **_: Any) -> None:
        chunk = self._dataset.pieces[piece_index]
        parts = [self._read(span) for span in (*chunk.events, *chunk.censored)]
        rows = pa.concat_tables(parts) if parts else self._dataset.schema.empty_table()
        # `event` is a partition column, so the files do not hold it.
        events = sum(span.stop - span.start for span in chunk.events)
        rows = rows.append_column("event", pa.array(np.arange(len(rows)) < events))
        if chunk.shuffle_seed:
            rows = rows.take(np.random.default_rng(chunk.shuffle_seed).permutation(len(rows)))
        self.publish_func(self._dataset.decode(rows))

    def _read(self, span: Span) -> pa.Table:
        with open_parquet(span.path) as file:
            group = file.read_row_group(
                span.row_group, self._dataset.schema.names, use_threads=False
            )
        return group[span.start : span.stop]


def read_chunks[T](
    chunks: Sequence[Chunk], schema: pa.Schema, decode: Callable[[pa.Table], T]
) -> Generator[T]:
    """Each chunk in order, read and decoded ahead of the caller. Close it to stop early."""
    # One thread keeps the order, and so the result, the same on every run.
    pool = thread_pool.ThreadPool(1, results_queue_size=2 * CHUNKS_AHEAD)
    with petastorm.reader.Reader(
        None,  # each path knows its own file system
        _Dataset(chunks, schema, decode),
        shuffle_row_groups=False,
        reader_pool=pool,
        worker_class=_ChunkWorker,
        is_batched_reader=True,
    ) as reader:
        for _ in chunks:
            yield next(reader)

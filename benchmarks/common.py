"""Timing, and simulated features at the paper's sizes."""

import contextlib
import io
import itertools
import os
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import torch
from deltalake import WriterProperties, write_deltalake
from deltalake.writer import ColumnProperties

import jobs.cli
from patent_spark.licensing.features.featuriser import InputShape
from patent_spark.platform.arrays import pack_vectors
from patent_spark.platform.console import say
from patent_spark.platform.tables import Table
from patent_spark.platform.workspace import Workspace
from patent_spark.settings import load_settings
from patent_spark.simulation.columns import lists
from training.distributed.process_group import ProcessGroup
from training.licensing.context import TrainingContext
from training.licensing.data import Split
from training.streaming.plan import split_files

Rows = list[tuple[object, ...]]  # of a table to print
COMMAND = [sys.executable, "-c", "import sys, jobs.cli; sys.exit(jobs.cli.main())"]
PAPER_SHAPE = InputShape(numbers=2, text=768, cpc_classes=129, assignees=207_500)
PAPER_NETWORK = ("network.encoder=1024,512", "network.head=256,128", "network.assignee_width=256")


class QuietFitting(TrainingContext):
    """Keeps the history without printing it."""

    def note(self, part: str, step: int, **metrics: float) -> None:
        self.history.append({"part": part, "step": step, **metrics})


def timed[T](work: Callable[..., T], *arguments: Any, **options: Any) -> tuple[float, T]:
    """Seconds, and the result."""
    started = time.perf_counter()
    result = work(*arguments, **options)
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return time.perf_counter() - started, result


def quietly(workspace: Workspace, *command: str | Path, settings: Sequence[str]) -> None:
    """Run a command in this process, with its progress but not its results."""
    options = [f"--workspace={workspace.root}", *(f"--set={s}" for s in settings)]
    with contextlib.redirect_stdout(io.StringIO()):
        assert jobs.cli.main([*map(str, command), *options]) == 0


def real_data(name: str) -> Path | None:
    """The folder of some real records, or None with a word on how to supply it."""
    folder = Path(os.environ.get("PATENT_SPARK_REAL_DATA", "../shared/data"), name)
    if not folder.exists():
        say(f"Skipped: set PATENT_SPARK_REAL_DATA to the folder that holds {name}.")
    return folder if folder.exists() else None


def fitting_for(
    table: Table,
    shape: InputShape,
    overrides: Sequence[str],
    process_group: ProcessGroup | None = None,
) -> TrainingContext:
    process_group, version = process_group or ProcessGroup(), table.open().version()
    train, validation = (
        Split(split_files(table, version, name), shape, process_group)
        for name in ("train", "validation")
    )
    return QuietFitting(load_settings(None, overrides), shape, process_group, train, validation)


def steady(history: Sequence[dict[str, Any]], metric: str) -> float:
    """The median over the epochs after the first, which also pays for starting up."""
    return float(np.median([entry[metric] for entry in history[1:]]))


def simulated_features(folder: Path, rows: int, shape: InputShape, event_rate: float) -> Table:
    """A `features` table with `rows` to train on, and a tenth as many to validate."""
    rng = np.random.default_rng(0)
    # Like real embeddings, the text values are correlated: a few directions hold most variance.
    mixing = (rng.normal(size=(64, shape.text)) / np.arange(1, 65)[:, None] ** 0.5).astype(
        np.float32
    )
    owner_effect, class_effect = rng.normal(0, 0.8, shape.assignees), rng.normal(0, 0.4, 129)

    def block(split: str, start: int, count: int) -> pa.RecordBatch:
        topics, numbers = rng.standard_normal((count, 64), np.float32), rng.normal(size=(count, 2))
        text = (topics @ mixing + 2 * rng.random((count, shape.text), np.float32) - 1) / 20
        owner, cpc = (
            (shape.assignees ** rng.random(count)).astype(np.int32),
            rng.integers(0, 129, count),
        )
        risk = np.exp(
            topics[:, :8].sum(1) / 4 + numbers[:, 0] / 3 + owner_effect[owner] + class_effect[cpc]
        )
        follow_up = rng.integers(1000, 7000, count)
        waited = rng.exponential(4000 * risk.mean() / event_rate / risk)
        return pa.record_batch(
            {
                "split": pa.repeat(split, count),
                "event": waited <= follow_up,
                "duration_days": np.minimum(waited, follow_up).astype(np.int32),
                "follow_up_days": follow_up.astype(np.int32),
                "shuffle_key": start + np.arange(count),
                "numbers": lists(pa.array(numbers.ravel(), pa.float32()), np.full(count, 2)),
                "text": pack_vectors(text),
                "cpc_ids": lists(pa.array(cpc, pa.int32()), np.ones(count)),
                "assignee_ids": lists(pa.array(owner), np.ones(count)),
            }
        )

    held_out = block("validation", 0, min(40_000, max(rows // 10, 2_000)))
    blocks = (block("train", start, min(50_000, rows - start)) for start in range(0, rows, 50_000))
    plain = {"text": ColumnProperties(dictionary_enabled=False, statistics_enabled="NONE")}
    layout = WriterProperties(
        max_row_group_size=4096, compression="UNCOMPRESSED", column_properties=plain
    )
    stream = pa.RecordBatchReader.from_batches(held_out.schema, itertools.chain([held_out], blocks))
    write_deltalake(folder, stream, partition_by=["split", "event"], writer_properties=layout)
    return Table(folder)

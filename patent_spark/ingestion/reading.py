"""Spreads the reading of new files over the executors."""

import math
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from patent_spark.errors import UserError
from patent_spark.ingestion.formats.streams import Reader, Share
from patent_spark.ingestion.ledger import Reading, Run, Tally
from patent_spark.ingestion.recognition import naming
from patent_spark.ingestion.staging import check_rejected_share, stage
from patent_spark.platform.console import step
from patent_spark.platform.storage import make_folder, remove_folder
from patent_spark.platform.workspace import Workspace

# Less than this is read before Spark starts, sooner than its workers would be ready.
SMALL_BYTES = 48 << 20
# A packed file counts as this many times its size.
PACKING_RATIO = 5
Staged = tuple[Tally, list[Run]]


def read_all(workspace: Workspace, readers: list[Reader], folder: Path) -> list[Reading]:
    """Write every reader's facts into `folder`: all of them, or on an error none."""
    if not readers:
        return []
    remove_folder(folder)
    make_folder(folder)
    try:
        with step(f"Reading {len(readers):,} {'file' if len(readers) == 1 else 'files'}"):
            if sum(map(_weight, readers)) < SMALL_BYTES:
                staged = [[stage(reader, Share(), folder)] for reader in readers]
            else:
                staged = stage_on_executors(workspace, readers, folder)
        return [_reading(reader, shares) for reader, shares in zip(readers, staged, strict=True)]
    except UserError:
        remove_folder(folder)
        raise


def stage_on_executors(
    workspace: Workspace, readers: list[Reader], folder: Path
) -> list[list[Staged]]:
    """The results of each reader's shares. A file that dominates the input gets several."""
    sizes = [_weight(reader) for reader in readers]
    context = workspace.spark.sparkContext
    tasks = []
    for index in sorted(range(len(readers)), key=lambda index: -sizes[index]):
        count = max(1, math.ceil(context.defaultParallelism * sizes[index] / sum(sizes)))
        tasks += [(index, readers[index], Share(number, count)) for number in range(count)]
    staged: list[list[Staged]] = [[] for _ in readers]
    work = context.parallelize(tasks, len(tasks)).mapPartitions(partial(_attempt, folder))
    for index, outcome in work.collect():
        if isinstance(outcome, UserError):
            raise outcome
        staged[index].append(outcome)
    return staged


def _weight(reader: Reader) -> int:
    path = reader.input.path
    packed = path.suffix.lower() in (".zip", ".gz", ".parquet")
    return path.stat().st_size * (PACKING_RATIO if packed else 1)


def _attempt(
    folder: Path, tasks: Iterable[tuple[int, Reader, Share]]
) -> Iterable[tuple[int, Staged | UserError]]:
    """A bad file is an answer, not a failure for Spark to retry. It calls off the later tasks."""
    for index, reader, share in tasks:
        if (folder / "failed").exists():
            return
        try:
            yield index, stage(reader, share, folder)
        except UserError as error:
            (folder / "failed").touch()
            yield index, error


def _reading(reader: Reader, shares: list[Staged]) -> Reading:
    tally = sum((tally for tally, _ in shares), Tally())
    with naming(reader.input.label):
        check_rejected_share(reader, tally, 0.5)
    runs = [run for _, runs in shares for run in runs]
    return Reading(reader.input.label, reader.source.name, int(reader.source.rank), tally, runs)

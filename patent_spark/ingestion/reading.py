"""Spreads the reading of new files over tasks."""

import math
from functools import partial
from pathlib import Path

from patent_spark.errors import UserError
from patent_spark.ingestion.formats.delimited import DelimitedReader
from patent_spark.ingestion.formats.streams import BLOCK_BYTES, Reader, Share
from patent_spark.ingestion.ledger import Reading, Run, Tally
from patent_spark.ingestion.recognition import naming
from patent_spark.ingestion.staging import check_rejected_share, stage
from patent_spark.platform.console import step
from patent_spark.platform.storage import make_folder, remove_folder
from patent_spark.platform.tasks import Tasks
from patent_spark.platform.workspace import Workspace

# What a core reads in a second. Other formats take Python steps, which threads cannot share.
DELIMITED_BYTES_A_SECOND, OTHER_BYTES_A_SECOND = 150 << 20, 4 << 20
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
            staged = stage_all(Tasks(workspace), readers, folder)
        return [_reading(reader, shares) for reader, shares in zip(readers, staged, strict=True)]
    except UserError:
        remove_folder(folder)
        raise


def stage_all(tasks: Tasks, readers: list[Reader], folder: Path) -> list[list[Staged]]:
    """The results of each reader's shares. A file that dominates the input gets several."""
    seconds = [_seconds(reader) for reader in readers]
    fair_share, indices, shares = sum(seconds) / tasks.width, [], []
    for index in sorted(range(len(readers)), key=lambda index: -seconds[index]):
        blocks = _unpacked_bytes(readers[index]) / BLOCK_BYTES
        count = math.ceil(min(seconds[index] / fair_share, blocks))
        indices += [index] * count
        shares += [(readers[index], Share(number, count)) for number in range(count)]
    staged: list[list[Staged]] = [[] for _ in readers]
    for index, outcome in zip(indices, tasks.map(partial(_attempt, folder), shares), strict=True):
        if isinstance(outcome, UserError):
            raise outcome
        if outcome:
            staged[index].append(outcome)
    return staged


def _unpacked_bytes(reader: Reader) -> int:
    path = reader.input.path
    packed = path.suffix.lower() in (".zip", ".gz", ".parquet")
    return path.stat().st_size * (PACKING_RATIO if packed else 1)


def _seconds(reader: Reader) -> float:
    quick = isinstance(reader, DelimitedReader)
    return _unpacked_bytes(reader) / (DELIMITED_BYTES_A_SECOND if quick else OTHER_BYTES_A_SECOND)


def _attempt(folder: Path, task: tuple[Reader, Share]) -> Staged | UserError | None:
    """A bad file is an answer, not a failure for Spark to retry. It calls off the later tasks."""
    if (folder / "failed").exists():
        return None
    try:
        return stage(*task, folder)
    except UserError as error:
        (folder / "failed").touch()
        return error


def _reading(reader: Reader, shares: list[Staged]) -> Reading:
    tally = sum((tally for tally, _ in shares), Tally())
    with naming(reader.input.label):
        check_rejected_share(reader, tally, 0.5)
    runs = [run for _, runs in shares for run in runs]
    return Reading(reader.input.label, reader.source.name, int(reader.source.rank), tally, runs)

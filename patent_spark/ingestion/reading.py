"""Spreads the reading of new files over tasks."""

from functools import partial
from pathlib import Path

from patent_spark.errors import UserError
from patent_spark.ingestion.formats.streams import Reader, Shard, WrongCutError
from patent_spark.ingestion.ledger import Reading, SortedFile, Tally
from patent_spark.ingestion.recognition import NotStoredError, naming
from patent_spark.ingestion.sharding import shards_of, unpacked_bytes
from patent_spark.ingestion.staging import check_rejected_share, stage
from patent_spark.platform.console import progress, step
from patent_spark.platform.files import write_bytes
from patent_spark.platform.storage import remove_folder, spark_uri
from patent_spark.platform.tasks import Tasks
from patent_spark.platform.visibility import not_visible

# Empty files beside the staged rows. By the first a task knows that it sees the driver's folder,
# and by the second that another task has found a bad file.
STARTED, FAILED = "started", "failed"
Staged = tuple[Tally, list[SortedFile]]


def read_all(tasks: Tasks, readers: list[Reader], folder: Path) -> list[Reading]:
    """Write every reader's staged rows into `folder`: all of them, or on an error none."""
    if not readers:
        return []
    width = tasks.width  # starts Spark, which checks the workspace before anything is written
    remove_folder(folder)
    write_bytes(folder / STARTED, b"")
    try:
        with step(f"Reading {len(readers):,} {'file' if len(readers) == 1 else 'files'}"):
            bytes_per_core = sum(map(unpacked_bytes, readers)) / width
            shards = {n: shards_of(reader, bytes_per_core) for n, reader in enumerate(readers)}
            staged = _stage(tasks, readers, shards, folder)
            if again := {n: [Shard(may_guess=False)] for n in shards if n not in staged}:
                labels = ", ".join(readers[n].input.label for n in again)
                progress(f"  Reading again, undivided: {labels}")
                staged |= _stage(tasks, readers, again, folder)
        (folder / STARTED).unlink()
        return [_reading(reader, staged[n]) for n, reader in enumerate(readers)]
    except UserError:
        remove_folder(folder)
        if not any(folder.parent.glob("*")):
            remove_folder(folder.parent)
        raise


def _stage(
    tasks: Tasks, readers: list[Reader], shards: dict[int, list[Shard]], folder: Path
) -> dict[int, list[Staged]]:
    """The results by the reader's number, without the readers that must be read again."""
    largest_first = sorted(shards, key=lambda n: -unpacked_bytes(readers[n]) / len(shards[n]))
    numbers = [n for n in largest_first for _ in shards[n]]
    work = [(readers[n], shard) for n in largest_first for shard in shards[n]]
    staged: dict[int, list[Staged]] = {n: [] for n in shards}
    for n, outcome in zip(numbers, tasks.map(partial(_attempt, folder), work), strict=True):
        if isinstance(outcome, UserError):
            raise outcome
        if outcome is None:
            staged.pop(n, None)
        elif n in staged:
            staged[n].append(outcome)
    return staged


def _attempt(folder: Path, task: tuple[Reader, Shard]) -> Staged | UserError | None:
    """A bad file is an answer, not a failure for Spark to retry. It calls off the later tasks.

    None is no answer. An error in a part of a file may come from where the file was cut, so only
    a reading of the whole can condemn it.
    """
    reader, shard = task
    file, workspace = reader.input, f"the workspace {spark_uri(folder.parents[1])}"
    if error := not_visible(workspace, folder / STARTED, 0) or not_visible(
        f"the source {spark_uri(file.path)}", file.path, file.stored_bytes
    ):
        return error
    if (folder / FAILED).exists():
        return None
    try:
        return stage(reader, shard, folder)
    except UserError as error:
        may_be_the_cut = isinstance(error, WrongCutError) and shard.may_guess
        if (may_be_the_cut or not shard.is_whole) and not isinstance(error, NotStoredError):
            return None
        (folder / FAILED).touch()
        return error


def _reading(reader: Reader, shards: list[Staged]) -> Reading:
    tally = sum((tally for tally, _ in shards), Tally())
    with naming(reader.input.label):
        check_rejected_share(reader, tally, 0.5)
    runs = [run for _, runs in shards for run in runs]
    source = reader.source
    return Reading(reader.input.label, source.name, int(source.rank), tally, runs, source.version)

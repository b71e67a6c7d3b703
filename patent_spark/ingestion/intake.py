"""Decides which files are new, reads them on all cores, and enters them in the ledger."""

import hashlib
import math
import shutil
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from patent_spark.errors import UserError
from patent_spark.ingestion.formats.streams import Reader, Share
from patent_spark.ingestion.ledger import FileEntry, Ledger, Reading, Run, Tally
from patent_spark.ingestion.recognition import find_files, naming, recognise
from patent_spark.ingestion.staging import check_rejected_share, stage
from patent_spark.platform.console import step
from patent_spark.platform.workspace import Workspace
from patent_spark.settings.ingest import IngestSettings

# Less than this is read before Spark starts, sooner than its workers would be ready.
SMALL_BYTES = 48 << 20
# A packed file counts as this many times its size.
PACKING_RATIO = 5
Staged = tuple[Tally, list[Run]]


@dataclass
class Intake:
    """What one ingest did with the files that it was given."""

    readings: list[Reading] = field(default_factory=list)
    unchanged: int = 0
    skipped: list[str] = field(default_factory=list)
    revised: list[Path] = field(default_factory=list)  # read before, with another content


def take_in(
    workspace: Workspace, ledger: Ledger, paths: Sequence[str | Path], settings: IngestSettings
) -> Intake:
    """Add the new files among `paths` to `ledger` and save it: all of them, or on an error none."""
    intake = Intake()
    options = settings.model_dump(include={"date_order", "encoding"}, exclude_defaults=True)
    found = find_files(paths, leave_out=workspace.root)
    states = {path: [path.stat().st_size, path.stat().st_mtime_ns] for path in found}
    digests = _known_digests(ledger, states, options)
    contents = {p: recognise(p, named, settings) for p, named in found.items() if p not in digests}
    intake.skipped = [line for content in contents.values() for line in content.skipped]
    to_hash = [path for path, content in contents.items() if content.readers]
    if not digests and not to_hash:
        raise UserError(
            f"Found nothing to ingest in {', '.join(map(str, paths))}. Give files of patents or "
            "conveyances, or a folder that holds some."
        )
    with ThreadPoolExecutor() as pool:
        digests |= dict(zip(to_hash, pool.map(_digest, to_hash), strict=True))

    new: dict[str, Path] = {}
    for path in to_hash:
        if not _was_read(ledger.files.get(digests[path]), options):
            new.setdefault(digests[path], path)
    intake.unchanged = len(digests) - len(new)
    current = set(digests.values())
    earlier = {
        digest: path
        for digest, entry in ledger.files.items()
        for path in map(Path, entry.seen)
        if path in digests and digest not in current
    }
    withdrawn = [d for d in ledger.files if d in new or (settings.replace and d in earlier)]
    if not settings.replace:
        intake.revised = sorted(set(earlier.values()) & set(new.values()))
    if not to_hash and not withdrawn:
        return intake

    _remove_unlisted_facts(ledger)
    if new or withdrawn:
        ledger.batch += 1
    readers = [reader for path in new.values() for reader in contents[path].readers]
    intake.readings = _read_all(workspace, readers, ledger.folder / f"{ledger.batch:06}")
    for digest in withdrawn:
        del ledger.files[digest]
        ledger.last_removal = ledger.batch
    readings = iter(intake.readings)
    for digest, path in new.items():
        own = [next(readings) for _ in contents[path].readers]
        ledger.files[digest] = FileEntry(ledger.batch, {}, options, own)
    for path, digest in digests.items():
        ledger.files[digest].seen[str(path)] = states[path]
    ledger.save()
    _remove_unlisted_facts(ledger)
    return intake


def _was_read(entry: FileEntry | None, options: dict[str, str]) -> bool:
    """A file is read again if the user now says that it is to be read another way."""
    return entry is not None and options.items() <= entry.options.items()


def _known_digests(
    ledger: Ledger, states: dict[Path, list[int]], options: dict[str, str]
) -> dict[Path, str]:
    return {
        Path(path): digest
        for digest, entry in ledger.files.items()
        for path, state in entry.seen.items()
        if states.get(Path(path)) == state and _was_read(entry, options)
    }


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def _remove_unlisted_facts(ledger: Ledger) -> None:
    """Those of an ingest that failed or was killed, and of withdrawn files."""
    listed = {run.path for reading in ledger.readings() for run in reading.runs}
    for path in ledger.folder.glob("*/*.parquet"):
        if f"{path.parent.name}/{path.name}" not in listed:
            path.unlink()


def _read_all(workspace: Workspace, readers: list[Reader], folder: Path) -> list[Reading]:
    if not readers:
        return []
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    try:
        with step(f"Reading {len(readers):,} {'file' if len(readers) == 1 else 'files'}"):
            if sum(map(_weight, readers)) < SMALL_BYTES:
                staged = [[stage(reader, Share(), folder)] for reader in readers]
            else:
                staged = stage_on_executors(workspace, readers, folder)
        return [_reading(reader, shares) for reader, shares in zip(readers, staged, strict=True)]
    except UserError:
        shutil.rmtree(folder, ignore_errors=True)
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

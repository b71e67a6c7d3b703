"""Decides which files are new, has them read, and enters them in the ledger."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from xxhash import xxh3_128

from patent_spark.errors import UserError
from patent_spark.ingestion.ledger import FileEntry, Ledger, Reading
from patent_spark.ingestion.reading import read_all
from patent_spark.ingestion.recognition import (
    find_files,
    has_unread_applications,
    naming,
    recognise,
)
from patent_spark.platform.workspace import Workspace
from patent_spark.settings.ingest import IngestSettings

HASHES = {"xxh3": xxh3_128, "sha256": hashlib.sha256}
HASHING_THREADS = 2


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
    found = find_files(paths, leave_out=workspace.root)
    options = settings.model_dump(include={"date_order", "encoding"}, exclude_defaults=True)
    files = [_File(path, named, options if named else {}) for path, named in found.items()]
    unseen = _look_up(ledger, files, settings)
    contents = {file.path: recognise(file.path, file.named, settings) for file in unseen}
    to_hash = [file for file in unseen if contents[file.path].readers]
    if not to_hash and len(unseen) == len(files):
        raise UserError(
            f"Found nothing to ingest in {', '.join(map(str, paths))}. Give files of patents or "
            "conveyances, or a folder that holds some."
        )
    with ThreadPoolExecutor(HASHING_THREADS) as pool:
        # A file of a size not seen before is new for certain, so it is hashed while it is read.
        hash_file = partial(_File.hash, new_hash=HASHES[ledger.hash])
        list(pool.map(hash_file, _of_repeated_size(ledger, to_hash)))
        wanted = (f for f in to_hash if not f.was_read(ledger.files.get(f.digest), settings))
        unread = list({file.digest or file.path: file for file in wanted}.values())
        hashing = pool.map(hash_file, [file for file in to_hash if not file.digest])
        readers = [reader for file in unread for reader in contents[file.path].readers]
        readings = read_all(workspace, readers, ledger.folder / f"{ledger.batch + 1:06}")
        list(hashing)
    files, new = [file for file in files if file.digest], {file.digest: file for file in unread}
    outdated = _earlier_versions(ledger, files)
    withdrawn = [d for d in ledger.files if d in new or (settings.replace and d in outdated)]
    merged_with_earlier = () if settings.replace else outdated.values()
    intake = Intake(
        readings,
        unchanged=len(files) - len(new),
        skipped=[line for content in contents.values() for line in content.skipped],
        revised=[f.path for f in new.values() if f.path in merged_with_earlier],
    )
    if not to_hash and not withdrawn:
        return intake

    ledger.batch += bool(new or withdrawn)
    for digest in withdrawn:
        del ledger.files[digest]
        ledger.last_removal = ledger.batch
    in_order = iter(readings)
    for digest, file in new.items():
        own = [next(in_order) for _ in contents[file.path].readers]
        ledger.files[digest] = FileEntry(ledger.batch, {}, file.options, own)
    for file in files:
        ledger.files[file.digest].seen[str(file.path)] = file.state
    ledger.save()
    _remove_unlisted_facts(ledger)
    return intake


class _File:
    """A file that was given, and once it is known to hold data, the hash of its content."""

    def __init__(self, path: Path, named: bool, options: dict[str, str]) -> None:
        self.path, self.named, self.options = path, named, options
        self.state = [path.stat().st_size, path.stat().st_mtime_ns]
        self.digest = ""

    def hash(self, new_hash: Any) -> None:
        with naming(str(self.path)), self.path.open("rb") as content:
            self.digest = hashlib.file_digest(content, new_hash).hexdigest()[:32]

    def was_read(self, entry: FileEntry | None, settings: IngestSettings) -> bool:
        """A file is read again if the user names it and says that it is to be read another way."""
        same_way = entry is not None and self.options.items() <= entry.options.items()
        return same_way and not (entry and has_unread_applications(entry, self.path, settings))


def _look_up(ledger: Ledger, files: list[_File], settings: IngestSettings) -> list[_File]:
    """Give their hash to the files that are as they were last seen, and return the others."""
    seen = {(p, *state): d for d, entry in ledger.files.items() for p, state in entry.seen.items()}
    for file in files:
        digest = seen.get((str(file.path), *file.state), "")
        if file.was_read(ledger.files.get(digest), settings):
            file.digest = digest
    return [file for file in files if not file.digest]


def _of_repeated_size(ledger: Ledger, files: list[_File]) -> list[_File]:
    """Those that may be a copy of another, or of one that was read before."""
    sizes = Counter(file.state[0] for file in files)
    sizes.update(size for entry in ledger.files.values() for size, _ in entry.seen.values())
    return [file for file in files if sizes[file.state[0]] > 1]


def _earlier_versions(ledger: Ledger, files: list[_File]) -> dict[str, Path]:
    """The contents that the given paths had before, and have no longer."""
    paths, current = {file.path for file in files}, {file.digest for file in files}
    return {
        digest: path
        for digest, entry in ledger.files.items()
        for path in map(Path, entry.seen)
        if path in paths and digest not in current
    }


def _remove_unlisted_facts(ledger: Ledger) -> None:
    """Those of an ingest that failed or was killed, and of withdrawn files."""
    listed = {run.path for reading in ledger.readings() for run in reading.runs}
    for path in ledger.folder.glob("*/*.parquet"):
        if f"{path.parent.name}/{path.name}" not in listed:
            path.unlink()

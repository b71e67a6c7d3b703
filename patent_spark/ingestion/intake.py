"""Decides which files are new, has them read, and enters them in the ledger."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from xxhash import xxh3_128

from patent_spark.errors import UserError
from patent_spark.ingestion.ledger import FileEntry, Ledger, Reading
from patent_spark.ingestion.matching import is_current
from patent_spark.ingestion.reading import read_all
from patent_spark.ingestion.recognition import Contents, find_files, naming, recognise
from patent_spark.ingestion.revisions import Revisions
from patent_spark.platform.storage import is_remote, size_and_version, spark_uri
from patent_spark.platform.tasks import Tasks
from patent_spark.platform.visibility import not_visible
from patent_spark.platform.workspace import Workspace
from patent_spark.settings.ingest import IngestSettings

HASHING_THREADS = 2
HASHED_BYTES = 8 << 20  # at a time; from a remote store, each read is a request


@dataclass
class Intake:
    """What one ingest did with the files that it was given."""

    readings: list[Reading] = field(default_factory=list)
    unchanged: int = 0
    skipped: list[str] = field(default_factory=list)
    revised: list[str] = field(default_factory=list)  # read before, with another content
    undone: list[str] = field(default_factory=list)  # restored, with the edits withdrawn


def take_in(
    workspace: Workspace,
    ledger: Ledger,
    paths: Sequence[str | Path],
    settings: IngestSettings,
    tasks: Tasks | None = None,
) -> Intake:
    """Add the new files among `paths` to `ledger` and save it: all of them, or on an error none."""
    tasks = tasks or Tasks(workspace)
    found = find_files(paths, leave_out=workspace.root)
    options = settings.model_dump(include={"date_order", "encoding"}, exclude_defaults=True)
    files = [_File(path, named, options if named else {}) for path, named in found.items()]
    revisions = Revisions(ledger)
    unseen = _look_up(ledger, revisions, files)
    contents = {file.path: file.content(settings) for file in unseen}
    to_hash = [file for file in unseen if contents[file.path].readers]
    if not to_hash and len(unseen) == len(files):
        raise UserError(
            f"Found nothing to ingest in {', '.join(map(str, paths))}. Give files of patents or "
            "conveyances, or a folder that holds some."
        )
    _hash_in_tasks(tasks, [file for file in to_hash if is_remote(file.path)])
    with ThreadPoolExecutor(HASHING_THREADS) as pool:
        # A file of a size not seen before is new for certain, so it is hashed while it is read.
        list(pool.map(_File.hash, [f for f in _of_repeated_size(ledger, to_hash) if not f.digest]))
        restored = {f.digest: f for f in to_hash if revisions.is_restored(f.name, f.digest)}
        wanted = (f for f in to_hash if f.digest in restored or not f.was_read(ledger))
        unread = list({file.digest or file.path: file for file in wanted}.values())
        hashing = pool.map(_File.hash, [file for file in to_hash if not file.digest])
        readers = [reader for file in unread for reader in contents[file.path].readers]
        readings = read_all(tasks, readers, ledger.folder / f"{ledger.batch + 1:06}")
        list(hashing)
    files, new = [file for file in files if file.digest], {file.digest: file for file in unread}
    in_order = iter(readings)
    read = {d: [next(in_order) for _ in contents[file.path].readers] for d, file in new.items()}
    now = {file.name: file.digest for file in files}
    outdated = revisions.earlier(now)
    undone = {d for f in restored.values() for d in revisions.undone_edits(f.name, f.digest)}
    dropped = outdated.keys() if settings.replace else outdated.keys() & undone
    withdrawn = [digest for digest in ledger.files if digest in new or digest in dropped]
    superseded = [
        d for d, p in outdated.items() if revisions.is_superseded(d, read.get(now[p], []))
    ]
    merged = {path for digest, path in outdated.items() if digest not in {*dropped, *superseded}}
    intake = Intake(
        readings,
        unchanged=len(files) - len(new),
        skipped=[line for content in contents.values() for line in content.skipped],
        revised=[file.name for file in new.values() if file.name in merged],
        undone=sorted({outdated[digest] for digest in dropped & undone}),
    )
    if not to_hash and not withdrawn:
        return intake

    ledger.batch += bool(new or withdrawn)
    for digest in withdrawn:
        ledger.last_removal = ledger.batch
        if digest not in new or digest in restored:  # a restored file becomes the newest
            del ledger.files[digest]
    for digest in superseded:  # no removal, since their rows live on in the new release
        ledger.files.pop(digest, None)
    for digest, file in new.items():
        # A file that is read again keeps its place, so that it overrules no later one.
        entry = ledger.files.setdefault(digest, FileEntry(ledger.batch, {}, {}, []))
        entry.options, entry.readings = file.options, read[digest]
    for file in files:
        ledger.files[file.digest].seen[file.name] = file.state
    revisions.mark_replaced(now)
    ledger.save()
    _remove_unlisted_facts(ledger)
    return intake


class _File:
    """A file that was given, and once it is known to hold data, the hash of its content."""

    def __init__(self, path: Path, named: bool, options: dict[str, str]) -> None:
        self.path, self.named, self.options = path, named, options
        self.name, self.state = spark_uri(path), size_and_version(path)
        self.digest = ""

    def hash(self) -> None:
        digest = xxh3_128()
        with naming(self.name), self.path.open("rb") as content:
            while chunk := content.read(HASHED_BYTES):
                digest.update(chunk)
        self.digest = digest.hexdigest()

    def content(self, settings: IngestSettings) -> Contents:
        is_named = self.named or "encoding" in self.options
        return recognise(self.path, is_named, settings.model_copy(update=self.options))

    def was_read(self, ledger: Ledger, digest: str = "") -> bool:
        """Not if the user asks for another way of reading it, or its source has been mended."""
        entry = ledger.files.get(digest or self.digest)
        return (
            entry is not None
            and self.options.items() <= entry.options.items()
            and all(is_current(r.source, r.source_version) for r in entry.readings)
        )


def _hash_in_tasks(tasks: Tasks, files: list[_File]) -> None:
    """The driver hashes local files itself, so that a file that was only touched starts no JVM."""
    for file, outcome in zip(files, tasks.map(_hash, files), strict=True):
        if isinstance(outcome, UserError):
            raise outcome
        file.digest = outcome


def _hash(file: _File) -> str | UserError:
    if error := not_visible(f"the source {file.name}", file.path, file.state[0]):
        return error
    file.hash()
    return file.digest


def _look_up(ledger: Ledger, revisions: Revisions, files: list[_File]) -> list[_File]:
    """Give their hash to the files that are as they were last seen, and return the others."""
    seen = {(p, *state): d for d, entry in ledger.files.items() for p, state in entry.seen.items()}
    for file in files:
        digest = seen.get((file.name, *file.state), "")
        if file.was_read(ledger, digest) and not revisions.is_restored(file.name, digest):
            file.digest = digest
        elif digest:  # to be read again, in the same way unless the user now says otherwise
            file.options = ledger.files[digest].options | file.options
    return [file for file in files if not file.digest]


def _of_repeated_size(ledger: Ledger, files: list[_File]) -> list[_File]:
    """Those that may be a copy of another, or of one that was read before."""
    sizes = Counter(file.state[0] for file in files)
    sizes.update(size for entry in ledger.files.values() for size, _ in entry.seen.values())
    return [file for file in files if sizes[file.state[0]] > 1]


def _remove_unlisted_facts(ledger: Ledger) -> None:
    """Those of an ingest that failed or was killed, and of withdrawn files."""
    listed = {run.path for reading in ledger.readings() for run in reading.runs}
    for path in ledger.folder.glob("*/*.parquet"):
        if f"{path.parent.name}/{path.name}" not in listed:
            path.unlink()

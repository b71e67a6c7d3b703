"""Finds the files under some paths, and tells from its content what each one is."""

import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePath

import pyarrow as pa

from patent_spark.errors import UserError
from patent_spark.ingestion.formats import delimited, parquet
from patent_spark.ingestion.formats.streams import HEAD_BYTES, Input, Reader, cut_off
from patent_spark.ingestion.source import match_table, table_sources
from patent_spark.settings.ingest import IngestSettings

ZIP = b"PK\x03\x04"
# In a folder, an unknown file with one of these endings is a mistake rather than a stray.
DATA_ENDINGS = ".csv .tsv .json .jsonl .ndjson .xml .parquet .avro .xlsx .xls .ods .zip .gz"


class UnrecognisedError(UserError):
    """The content is that of no known source."""


@dataclass
class Contents:
    """What one file holds: one input, or several if it is an archive or a workbook."""

    readers: list[Reader] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)


def find_files(paths: Sequence[str | Path], leave_out: Path) -> dict[Path, bool]:
    """Every file under `paths`, with whether it was named itself rather than found in a folder."""
    found: dict[Path, bool] = {}
    for given in paths:
        path = Path(given).expanduser().resolve()
        if path.is_file():
            found[path] = True
        elif path.is_dir():
            for file in _walk(path, {leave_out}):
                found.setdefault(file, False)
        else:
            raise UserError(f"{given}: no such file or folder. Check the path.")
    return found


def recognise(path: Path, named: bool, settings: IngestSettings) -> Contents:
    """The readers for a file. Raises UserError unless it is known or a stray."""
    contents = Contents()
    if not named and _is_hidden(path.name):
        return Contents(skipped=[f"{path}: not a data file"])
    with naming(str(path)):
        inputs = _inputs(Input(path, settings))
    for file in inputs:
        name = PurePath(file.member or path.name)
        must_know = (named and len(inputs) == 1) or name.suffix.lower() in DATA_ENDINGS.split()
        with naming(file.label):
            try:
                readers = _readers(file)
            except (UnrecognisedError, UnicodeError):
                if must_know:
                    raise
                contents.skipped.append(f"{file.label}: not a data file")
                continue
        for reader in readers:
            if reader.source.convert is None:
                contents.skipped.append(f"{file.label}: not needed ({reader.source.name})")
            else:
                contents.readers.append(reader)
    return contents


@contextmanager
def naming(label: str) -> Iterator[None]:
    """Turn what goes wrong in reading into an error that names the file."""
    try:
        yield
    except UserError as error:
        raise UserError(f"{label}: {error}") from None
    except UnicodeError as error:
        raise UserError(
            f"{label}: it is not {getattr(error, 'encoding', 'readable')} text. Save it as UTF-8, "
            "or name its encoding, as in --set ingest.encoding=cp1252."
        ) from None
    except (pa.ArrowException, OSError) as error:
        cause = str(error).partition("\n")[0][:200]
        raise UserError(f"{label}: it cannot be read ({cause}). Check the file.") from None


def _walk(folder: Path, visited: set[Path]) -> Iterator[Path]:
    visited.add(folder.resolve())
    for entry in sorted(folder.iterdir()):
        if entry.is_file():
            yield entry
        elif entry.is_dir() and not _is_hidden(entry.name) and entry.resolve() not in visited:
            yield from _walk(entry, visited)


def _is_hidden(name: str) -> bool:
    """What file managers, and Excel for an open workbook, leave behind."""
    return name.startswith((".", "~$", "__MACOSX"))


def _inputs(file: Input) -> list[Input]:
    with file.path.open("rb") as stream:
        if stream.read(4) != ZIP:
            return [file]
    try:
        with zipfile.ZipFile(file.path) as archive:
            members = [member for member in archive.infolist() if not member.is_dir()]
    except zipfile.BadZipFile:
        raise cut_off("the zip archive has no directory") from None
    file.check_size(sum(member.file_size for member in members))
    names = [m.filename for m in members if not any(map(_is_hidden, m.filename.split("/")))]
    return [Input(file.path, file.settings, name) for name in names]


def _readers(file: Input) -> Sequence[Reader]:
    with file.open() as stream:
        head = stream.read(HEAD_BYTES)
    if head.startswith(parquet.MAGIC):
        headers = parquet.headers(file)
        if source := match_table(headers):
            return [parquet.ParquetReader(file, source)]
        raise _unrecognised([headers])
    with file.open_text() as stream:
        head = stream.read(HEAD_BYTES)
    if reader := delimited.recognise(file, head):
        return [reader]
    raise _unrecognised([cells for cells, _, _ in delimited.header_candidates(head)])


def _unrecognised(candidates: list[list[str]]) -> UnrecognisedError:
    """Says what the nearest source would need."""
    fits = [
        (len(source.columns(headers)), -len(source.lacks(headers)), source, headers)
        for headers in candidates
        for source in table_sources()
        if source.convert and source.lacks(headers)
    ]
    found, _, source, headers = max(fits, key=lambda fit: fit[:2], default=(0, 0, None, []))
    hint = ""
    if source and found > 1:
        hint = f" It resembles {source.name}, but lacks {' and '.join(source.lacks(headers))}."
    return UnrecognisedError(
        f"this is no file that ingest knows.{hint} Expected a table from PatentsView, the "
        "Patent Assignment Dataset, BigQuery, Lens or Google Patents; USPTO XML; a table of "
        "patents with the columns `patent number` and `grant date`; or one of licences with "
        "`patent number` and `license date`. Correct its header, or leave the file out."
    )

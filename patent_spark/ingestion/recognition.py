"""Finds the files under some paths, and tells from its content what each one is."""

import re
import zipfile
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath

import pyarrow as pa

from patent_spark.errors import UserError
from patent_spark.ingestion.formats import (
    avro,
    delimited,
    feather,
    fixed_width,
    json_documents,
    json_lines,
    parquet,
    spreadsheet,
    xml_records,
)
from patent_spark.ingestion.formats.streams import HEAD_BYTES, Input, Reader, WrongCutError
from patent_spark.ingestion.matching import match_tables, table_sources
from patent_spark.platform.storage import for_arrow, is_remote, location, spark_uri
from patent_spark.settings.ingest import IngestSettings
from patent_spark.sources.common.layout import TableSource

ZIP = b"PK\x03\x04"
STATA = b"<stata_dta>"
# In a folder, an unknown file with one of these endings is a mistake rather than a stray.
DATA_ENDINGS = ".csv .tsv .json .jsonl .ndjson .xml .parquet .avro .xlsx .xls .ods .dta .zip .gz"
# Never data, although they may quote a header.
PROSE = re.compile(r"readme.*|.*\.(md|rst|html?|py|r|sql|sh|ipynb|log)", re.IGNORECASE)


class UnrecognisedError(UserError):
    """The content is that of no known source."""


class NotStoredError(UserError):
    """What was read could not be written, which is no fault of the file."""


@dataclass
class Contents:
    """What one file holds: one input, or several if it is an archive or a workbook."""

    readers: list[Reader] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)


def find_files(paths: Sequence[str | Path], leave_out: Path) -> dict[Path, bool]:
    """Every file under `paths`, with whether it was named itself rather than found in a folder."""
    found: dict[Path, bool] = {}
    for given in paths:
        path = location(str(given))
        if path.is_file():
            found[path] = True
        elif path.is_dir():
            for file in _list(path, leave_out) if is_remote(path) else _walk(path, {leave_out}):
                found.setdefault(file, False)
        else:
            raise UserError(f"{given}: no such file or folder. Check the path.")
    return found


def recognise(path: Path, named: bool, settings: IngestSettings) -> Contents:
    """The readers for a file. Raises UserError unless it is known or a stray."""
    contents = Contents()
    if not named:
        if _is_hidden(path.name) or PROSE.fullmatch(path.name):
            return Contents(skipped=[f"{spark_uri(path)}: not a data file"])
        # One spreadsheet's encoding would garble the publishers' files beside it.
        settings = settings.model_copy(update={"encoding": "utf-8"})
    with naming(spark_uri(path)):
        inputs = _inputs(Input(path, settings))
    for file in inputs:
        name = PurePath(file.member or path.name)
        must_know = (named and len(inputs) == 1) or name.suffix.lower() in DATA_ENDINGS.split()
        with naming(file.label):
            try:
                readers = _readers(file, contents.skipped)
            except UnrecognisedError, UnicodeError:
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
    except NotStoredError:
        raise
    except WrongCutError as error:
        raise WrongCutError(f"{label}: {error}") from None
    except UserError as error:
        raise UserError(f"{label}: {error}") from None
    except UnicodeError as error:
        raise UserError(
            f"{label}: it is not {getattr(error, 'encoding', 'readable')} text. Save it as UTF-8, "
            "or give its own path and its encoding, as in --set ingest.encoding=cp1252."
        ) from None
    except (pa.ArrowException, OSError) as error:
        cause = str(error).partition("\n")[0][:200]
        raise UserError(f"{label}: it cannot be read ({cause}). Check the file.") from None


def _list(folder: Path, leave_out: Path) -> Iterator[Path]:
    """What `_walk` would give, from one listing of a remote folder."""
    name, filesystem = for_arrow(folder)
    found = (file.removeprefix(name).removeprefix("/") for file in filesystem.find(name))
    for parts in sorted(file.split("/") for file in found):
        file = folder.joinpath(*parts)
        # S3's console makes a folder as an empty object whose name ends in a slash.
        if parts[-1] and not any(map(_is_hidden, parts[:-1])) and leave_out not in file.parents:
            yield file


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
    """The members of a zip archive. An office document is an archive too, but is one input."""
    with file.path.open("rb") as stream:
        if stream.read(4) != ZIP:
            return [file]
    members = archive_members(file)
    if "[Content_Types].xml" in members or spreadsheet.WORKBOOK_MEMBERS & set(members):
        return [file]
    visible = (name for name in members if not any(map(_is_hidden, name.split("/"))))
    return [replace(file, member=name, member_bytes=members[name]) for name in visible]


def archive_members(file: Input) -> dict[str, int]:
    """The unpacked size of each."""
    with file.open() as stream, zipfile.ZipFile(stream) as archive:
        sizes = {m.filename: m.file_size for m in archive.infolist() if not m.is_dir()}
    file.check_size(sum(sizes.values()))
    return sizes


def _readers(file: Input, skipped: list[str]) -> Sequence[Reader]:
    with file.open() as stream:
        start = stream.read(512)
    magic = start[:4]
    if magic == parquet.MAGIC:
        return [parquet.ParquetReader(file, s) for s in _sources(parquet.headers(file))]
    if magic == avro.MAGIC:
        return [avro.AvroReader(file, s) for s in _sources(avro.headers(file))]
    if start.startswith(feather.MAGIC):
        return [feather.FeatherReader(file, s) for s in _sources(feather.headers(file))]
    if start.startswith(STATA):
        raise UnrecognisedError(
            "it is a Stata file. Download the CSV version of the table instead."
        )
    if json_documents.TAR.match(start) or json_documents.LOOSE.match(start):
        sources = _sources(json_documents.headers(file))
        return [json_documents.JsonDocumentsReader(file, s) for s in sources]
    if magic in (ZIP, spreadsheet.OLD_EXCEL):
        return _sheet_readers(file, archive_members(file) if magic == ZIP else None, skipped)
    with file.open_text() as stream:
        head = stream.read(HEAD_BYTES)
    opening = head.removeprefix(BOM_UTF8).lstrip()[:1]
    if not opening:
        raise UnrecognisedError("it is empty. Download or export it again, or leave it out.")
    if re.match(rb"\W*\[\s*\{", head[:100]):
        raise UnrecognisedError("it is one JSON array. Save it as JSON Lines, one object a line.")
    if opening == b"{":
        return [json_lines.JsonLinesReader(file, s) for s in _sources(json_lines.headers(file))]
    if opening == b"<":
        if reader := xml_records.recognise(file, head):
            return [reader]
    elif readers := fixed_width.recognise(file, head) or delimited.recognise(file, head):
        return readers
    if b"\0" in head:
        raise UnrecognisedError(
            "it is no known binary format and no UTF-8 text. If it is text, save it as UTF-8 or "
            "give its own path and its encoding, as in --set ingest.encoding=utf-16."
        )
    if "出願番号".encode("cp932") in head:
        raise UnrecognisedError(
            "it is in Shift JIS, as Excel saves Japanese. Save it as UTF-8, or give its own path "
            "and --set ingest.encoding=cp932."
        )
    raise _unrecognised([cells for cells, _, _ in delimited.header_candidates(head)])


def _sources(headers: list[str]) -> list[TableSource]:
    if sources := match_tables(headers):
        return sources
    raise _unrecognised([headers])


def _sheet_readers(file: Input, members: dict[str, int] | None, skipped: list[str]) -> list[Reader]:
    if members is not None and not spreadsheet.WORKBOOK_MEMBERS & set(members):
        raise UnrecognisedError(
            "it is no workbook. If it is an archive within another, unpack that."
        )
    if members and sum(members.values()) > spreadsheet.MAX_UNPACKED_BYTES:
        raise UserError("the workbook unpacks to more than 2 GiB. Save its sheets as CSV.")
    sheets = spreadsheet.first_rows(file)
    readers: list[Reader] = []
    others = []
    for name, rows in sheets.items():
        sheet = replace(file, sheet=name)
        known = ((sources, n) for n, row in enumerate(rows) if (sources := match_tables(row)))
        if header := next(known, None):
            readers += [spreadsheet.SheetReader(sheet, source, header[1]) for source in header[0]]
        elif rows:
            others.append(f"{sheet.label}: no known header")
    if not readers:
        raise _unrecognised([row for rows in sheets.values() for row in rows])
    skipped += others
    return readers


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
        "Patent Assignment Dataset, BigQuery, Lens, Google Patents, HUPD, PatEx or J-PlatPat; "
        "USPTO or JPO XML; the maintenance fee events; a table of patents with the columns "
        "`patent number` and `grant date`; one of licences with `patent number` and `license "
        "date`; one of parties with `name` and `group`; or one of applications with `application "
        "id`, `filing date`, `outcome` and some text. Correct its header, or leave the file out."
    )

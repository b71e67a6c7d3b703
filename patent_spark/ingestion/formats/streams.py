"""Opening a file through its compression, and cutting it into blocks of whole records."""

import gzip
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Protocol

import pyarrow as pa

from patent_spark.errors import UserError
from patent_spark.ingestion.rows import Block
from patent_spark.ingestion.source import Source
from patent_spark.settings.ingest import IngestSettings

BLOCK_BYTES = 16 << 20
MAX_RECORD_BYTES = 256 << 20
MAX_PACKING_RATIO = 200
HEAD_BYTES = 1 << 20
GZIP = b"\x1f\x8b"
DAMAGE = (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile)


def cut_off(evidence: str) -> UserError:
    """The error for a file that did not arrive whole."""
    return UserError(f"it is cut off or damaged ({evidence}). Download or export it again.")


@dataclass(frozen=True)
class Input:
    """A file, one member of a zip archive, or one sheet of a workbook."""

    path: Path
    settings: IngestSettings
    member: str | None = None
    sheet: str | None = None

    @property
    def label(self) -> str:
        """How messages and `rejects` name it."""
        return ":".join(filter(None, [str(self.path), self.member, self.sheet]))

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The unpacked bytes."""
        try:
            with ExitStack() as stack:
                stream: Any = stack.enter_context(self.path.open("rb"))
                if self.member:
                    archive = stack.enter_context(zipfile.ZipFile(stream))
                    stream = stack.enter_context(_open_member(archive, self.member))
                if stream.peek(2).startswith(GZIP):
                    stream = stack.enter_context(gzip.open(stream))
                yield stream
        except DAMAGE as error:
            raise cut_off(str(error)) from None

    @contextmanager
    def open_text(self) -> Iterator[IO[bytes]]:
        """The unpacked bytes, recoded from `ingest.encoding` to UTF-8."""
        with self.open() as stream:
            yield pa.transcoding_input_stream(
                pa.PythonFile(stream, "r"), self.settings.encoding, "utf-8"
            )

    def check_size(self, unpacked_bytes: int) -> None:
        """Refuse more than `ingest.max_unpacked_gib`, and what no real data compresses to."""
        if unpacked_bytes > max(MAX_RECORD_BYTES, MAX_PACKING_RATIO * self.path.stat().st_size):
            raise UserError(
                f"it unpacks to more than {MAX_PACKING_RATIO} times its size. Check that it is "
                "the right file, and if so unpack it first."
            )
        if unpacked_bytes > (limit := self.settings.max_unpacked_gib) * 2**30:
            raise UserError(
                f"it unpacks to more than {limit:g} GiB. If that is right, raise "
                "ingest.max_unpacked_gib."
            )


def _open_member(archive: zipfile.ZipFile, name: str) -> IO[bytes]:
    try:
        return archive.open(name)
    except RuntimeError as error:  # a password, or a compression method that Python lacks
        raise UserError(f"{error}. Unpack the archive, and ingest what is in it.") from None


@dataclass(frozen=True)
class Share:
    """One of several tasks that read the same file, each taking every `count`-th block."""

    number: int = 0
    count: int = 1

    def owns(self, block_number: int) -> bool:
        """Whether this task parses that block."""
        return block_number % self.count == self.number


class Reader(Protocol):
    """A recognised input, ready to be sent to the executors."""

    @property
    def input(self) -> Input: ...

    @property
    def source(self) -> Source: ...

    def blocks(self, share: Share) -> Iterator[Block]:
        """This share of the rows."""


def record_blocks(
    file: Input, stream: IO[bytes], share: Share, last_boundary: Callable[[bytes], int]
) -> Iterator[tuple[bytes, bool]]:
    """This share's blocks of whole records, each with whether it ends the file.

    A compressed stream cannot be entered midway, so every share unpacks and cuts all of it, which
    is cheap beside parsing. `last_boundary` gives a late offset at which a record starts, or 0.
    """
    data, number, total = stream.read(BLOCK_BYTES), 0, 0
    while more := stream.read(BLOCK_BYTES):
        file.check_size(total + len(data) + len(more))
        if end := last_boundary(data):
            if share.owns(number):
                yield data[:end], False
            number, total = number + 1, total + end
        elif len(data) > MAX_RECORD_BYTES:
            raise UserError(
                "it has a record of more than 256 MiB. Check that it is the right file."
            )
        data = data[end:] + more
    file.check_size(total + len(data))
    if share.owns(number):
        yield data, True

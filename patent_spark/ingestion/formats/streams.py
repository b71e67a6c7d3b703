"""Opening a file through its compression, and cutting it into blocks of whole records."""

import gzip
import io
import math
import zipfile
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, Any, Protocol, runtime_checkable

import pyarrow as pa

from patent_spark.errors import UserError
from patent_spark.platform.storage import is_remote, spark_uri
from patent_spark.settings.ingest import IngestSettings
from patent_spark.sources.common.layout import Source
from patent_spark.sources.common.rows import Block

BLOCK_BYTES = 16 << 20
MAX_RECORD_BYTES = 256 << 20
MAX_PACKING_RATIO = 200
HEAD_BYTES = 1 << 20
REMOTE_READ_BYTES = 2 << 20  # each read is a request, and unpacking asks for little at a time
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
    member_bytes: int = 0  # unpacked
    sheet: str | None = None

    @property
    def label(self) -> str:
        """How messages and `rejects` name it."""
        return ":".join(filter(None, [spark_uri(self.path), self.member, self.sheet]))

    @cached_property
    def stored_bytes(self) -> int:
        """The size of the file, or of the whole archive."""
        return self.path.stat().st_size

    @cached_property
    def is_packed(self) -> bool:
        """Whether it must be unpacked from its start to reach any later byte."""
        if self.member:
            return True
        with self.path.open("rb") as stream:
            return stream.read(2) == GZIP

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The unpacked bytes."""
        try:
            with ExitStack() as stack:
                stream: Any = stack.enter_context(self.path.open("rb"))
                if is_remote(self.path):
                    stream = io.BufferedReader(stream, REMOTE_READ_BYTES)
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
        if unpacked_bytes > max(MAX_RECORD_BYTES, MAX_PACKING_RATIO * self.stored_bytes):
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
class Shard:
    """What one task reads of an input. The default is all of it.

    A plain file is divided into ranges of bytes. Otherwise each of `count` tasks takes every
    `count`-th block.
    """

    start: int = 0
    stop: int | None = None  # None at the end of the file
    number: int = 0
    count: int = 1
    may_guess: bool = True  # where a record starts; a wrong guess raises `WrongCutError`

    @property
    def is_whole(self) -> bool:
        """Whether no other task reads this input."""
        return (self.start, self.stop, self.count) == (0, None, 1)

    def owns(self, block_number: int) -> bool:
        """Whether this task parses that block."""
        return block_number % self.count == self.number


class WrongCutError(UserError):
    """A range or a block did not end where a record does. The input is then read again, whole."""


class Reader(Protocol):
    """A recognised input, ready to be sent to the executors."""

    @property
    def input(self) -> Input: ...

    @property
    def source(self) -> Source: ...

    def blocks(self, shard: Shard) -> Iterator[Block]:
        """This shard of the rows."""


@runtime_checkable
class RangeReader(Reader, Protocol):
    """A reader that can start in the middle of a plain file."""

    def likely_record_start(self, window: bytes) -> int:
        """An offset in some bytes from the middle of the file at which a record starts, or 0.

        It may be wrong only if `blocks` raises an error for the range that then ends there.
        """


def record_blocks(
    file: Input, shard: Shard, last_boundary: Callable[[bytes], int], first_record: int = 0
) -> Iterator[tuple[bytes, bool]]:
    """This shard's blocks of whole records of text, each with whether it ends the file.

    `last_boundary` gives a late offset at which a record starts, or 0. A compressed stream cannot
    be entered midway, so each of its shards unpacks and cuts all of it, which is cheap beside
    parsing.
    """
    total = max(shard.start, first_record)
    with closing(_chunks(file, total, shard.stop, seek=shard.start > 0)) as chunks:
        data, number = next(chunks, b""), 0
        for more in chunks:
            file.check_size(total + len(data) + len(more))
            if end := last_boundary(data):
                if shard.owns(number):
                    yield data[:end], False
                number, total = number + 1, total + end
            elif len(data) > MAX_RECORD_BYTES:
                raise UserError(
                    "it has a record of more than 256 MiB. Check that it is the right file."
                )
            data = data[end:] + more
    file.check_size(total + len(data))
    if shard.owns(number):
        yield data, shard.stop is None


def _chunks(file: Input, start: int, stop: int | None, seek: bool) -> Generator[bytes]:
    with file.open() if seek else file.open_text() as stream:
        (stream.seek if seek else stream.read)(start)
        left = math.inf if stop is None else stop - start
        while left > 0 and (chunk := stream.read(int(min(BLOCK_BYTES, left)))):
            left -= len(chunk)
            yield chunk

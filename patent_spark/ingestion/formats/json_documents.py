"""Files that each hold one JSON object over many lines, loose or in a tar archive, as HUPD's do."""

import re
import tarfile
from codecs import BOM_UTF8
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePath

from patent_spark.errors import UserError
from patent_spark.ingestion.formats import json_lines
from patent_spark.ingestion.formats.streams import (
    BLOCK_BYTES,
    MAX_RECORD_BYTES,
    Input,
    Shard,
    cut_off,
)
from patent_spark.sources.common.layout import TableSource
from patent_spark.sources.common.rows import Block

TAR = re.compile(rb".{257}ustar", re.DOTALL)
LOOSE = re.compile(rb"(?:\xef\xbb\xbf)?\s*\{\s*\n")


@dataclass(frozen=True)
class JsonDocumentsReader:
    """An archive is one input, since a year of HUPD has 300,000 members."""

    input: Input
    source: TableSource

    def blocks(self, shard: Shard) -> Iterator[Block]:
        """This shard of the objects."""
        for number, lines in enumerate(_line_blocks(self.input)):
            if shard.owns(number):
                yield json_lines.parse_block(b"\n".join(lines), self.source)


def headers(file: Input) -> list[str]:
    """The field names of the first objects."""
    lines = next(_line_blocks(file), [])
    if len(lines) == 1 and not lines[0].rstrip().endswith(b"}"):
        raise cut_off("its JSON object never closes")
    return json_lines.field_names(lines)


def _line_blocks(file: Input) -> Iterator[list[bytes]]:
    """Each object as one line."""
    lines, size = [], 0
    for content in _documents(file):
        if len(content) > MAX_RECORD_BYTES:
            raise UserError(
                "it has a record of more than 256 MiB. Check that it is the right file."
            )
        lines.append(content.removeprefix(BOM_UTF8).replace(b"\n", b" ").replace(b"\r", b" "))
        if (size := size + len(content)) > BLOCK_BYTES:
            yield lines
            lines, size = [], 0
    if lines:
        yield lines


def _documents(file: Input) -> Iterator[bytes]:
    with file.open() as stream:
        if not TAR.match(start := stream.read(512)):
            yield start + stream.read(MAX_RECORD_BYTES)
            return
    try:
        with file.open() as stream, tarfile.open(fileobj=stream, mode="r|") as archive:
            for member in archive:
                file.check_size(member.offset_data + member.size)
                wanted = member.isfile() and PurePath(member.name).match("[!.]*.json")
                if wanted and (content := archive.extractfile(member)):
                    yield content.read(MAX_RECORD_BYTES + 1)
    except tarfile.TarError as error:
        raise cut_off(str(error)) from None

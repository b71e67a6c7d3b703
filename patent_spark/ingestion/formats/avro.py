"""Avro container files."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import fastavro

from patent_spark.errors import UserError
from patent_spark.ingestion.formats.json_lines import table_of
from patent_spark.ingestion.formats.streams import BLOCK_BYTES, Input, Shard, WrongCutError, cut_off
from patent_spark.sources.common.layout import TableSource
from patent_spark.sources.common.rows import Block

MAGIC = b"Obj\x01"
MARKER_BYTES = 16
# Decoded into Python objects, rows take many times their stored size.
STORED_BYTES = BLOCK_BYTES // 8


@dataclass(frozen=True)
class AvroReader:
    """The file's own blocks, each of which ends in the same random marker."""

    input: Input
    source: TableSource

    def blocks(self, shard: Shard) -> Iterator[Block]:
        """This shard of the rows."""
        rows: list[dict[str, Any]] = []
        held = total = 0
        with _opened(self.input, shard.start) as stored_blocks:
            for number, stored in enumerate(stored_blocks):
                size = stored.bytes_.getbuffer().nbytes
                self.input.check_size(total := total + size)
                if shard.owns(number):
                    rows += stored
                    held += size
                if held > STORED_BYTES:
                    yield Block(table_of(rows, self.source))
                    rows, held = [], 0
                if shard.stop and (end := stored.offset + stored.size) >= shard.stop:
                    if end > shard.stop:
                        raise WrongCutError("its marker also occurs inside a block.")
                    break
        yield Block(table_of(rows, self.source))

    def likely_record_start(self, window: bytes) -> int:
        """The start of a block."""
        with self.input.open() as stream:
            fastavro.block_reader(stream)  # reads the header, which also ends in the marker
            stream.seek(stream.tell() - MARKER_BYTES)
            before, marker, _ = window.rpartition(stream.read(MARKER_BYTES))
        return len(before) + len(marker)


def headers(file: Input) -> list[str]:
    """The field names."""
    with _opened(file) as stored_blocks:
        schema = stored_blocks.writer_schema
    return [field["name"] for field in schema.get("fields", ())] if isinstance(schema, dict) else []


@contextmanager
def _opened(file: Input, start: int = 0) -> Iterator[Any]:
    with file.open() as stream:
        try:
            stored_blocks = fastavro.block_reader(stream)
            if start:
                stream.seek(start)
            yield stored_blocks
        except (ValueError, IndexError, StopIteration) as error:
            if "codec" in str(error):
                raise UserError(f"{error}. Export it with DEFLATE or no compression.") from None
            raise cut_off(str(error)) from None

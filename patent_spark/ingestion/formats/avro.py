"""Avro container files."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import fastavro

from patent_spark.errors import UserError
from patent_spark.ingestion.formats.json_lines import table_of
from patent_spark.ingestion.formats.streams import BLOCK_BYTES, Input, Share, cut_off
from patent_spark.ingestion.rows import Block
from patent_spark.ingestion.source import TableSource

MAGIC = b"Obj\x01"
# Decoded into Python objects, rows take many times their stored size.
STORED_BYTES = BLOCK_BYTES // 8


@dataclass(frozen=True)
class AvroReader:
    """Shares divide the file's own blocks, and decode only theirs."""

    input: Input
    source: TableSource

    def blocks(self, share: Share) -> Iterator[Block]:
        """This share of the rows."""
        rows: list[dict[str, Any]] = []
        held = total = 0
        with _opened(self.input) as stored_blocks:
            for number, stored in enumerate(stored_blocks):
                size = stored.bytes_.getbuffer().nbytes
                self.input.check_size(total := total + size)
                if share.owns(number):
                    rows += stored
                    held += size
                if held > STORED_BYTES:
                    yield Block(table_of(rows, self.source))
                    rows, held = [], 0
        yield Block(table_of(rows, self.source))


def headers(file: Input) -> list[str]:
    """The field names."""
    with _opened(file) as stored_blocks:
        schema = stored_blocks.writer_schema
    return [field["name"] for field in schema.get("fields", ())] if isinstance(schema, dict) else []


@contextmanager
def _opened(file: Input) -> Iterator[Any]:
    with file.open() as stream:
        try:
            yield fastavro.block_reader(stream)
        except (ValueError, IndexError, StopIteration) as error:
            if "codec" in str(error):
                raise UserError(f"{error}. Export it with DEFLATE or no compression.") from None
            raise cut_off(str(error)) from None

"""JSON Lines, as BigQuery and pandas export it."""

import json
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.json

from patent_spark.ingestion.formats.streams import Input, Shard, cut_off, record_blocks
from patent_spark.sources.common.layout import TableSource
from patent_spark.sources.common.rows import Block

# BigQuery omits null fields, so one line does not show every column.
SAMPLE_BYTES = 16 << 20
SAMPLE_LINES = 5_000


@dataclass(frozen=True)
class JsonLinesReader:
    """One object a line."""

    input: Input
    source: TableSource

    def blocks(self, shard: Shard) -> Iterator[Block]:
        """This shard of the rows."""
        for data, is_last in record_blocks(self.input, shard, self.likely_record_start):
            text = data.removeprefix(BOM_UTF8)
            block = parse_block(text, self.source)
            if is_last and block.broken and text.endswith(block.broken[-1][1].encode()):
                raise cut_off("its last line is no whole JSON object")
            yield block

    def likely_record_start(self, window: bytes) -> int:
        """The start of the last line, which is certain: JSON escapes line breaks in strings."""
        return window.rfind(b"\n") + 1


def parse_block(text: bytes, source: TableSource) -> Block:
    """Whole lines as rows."""
    if not text.isascii():
        text.decode()
    with suppress(pa.ArrowInvalid):
        options = pyarrow.json.ReadOptions(use_threads=False, block_size=len(text) + 1)
        return Block(pyarrow.json.read_json(pa.BufferReader(text), options))
    # A line is faulty, or a field is a number here and a string there.
    rows, broken = [], []
    for line in filter(bytes.strip, text.splitlines()):
        if (row := _parse(line)) is None:
            broken.append(("not a JSON object", line.decode()))
        else:
            rows.append(row)
    return Block(table_of(rows, source), broken)


def table_of(rows: list[dict[str, Any]], source: TableSource) -> pa.Table:
    """The columns that `source` uses. A row may lack any of them."""
    names = dict.fromkeys(name for row in rows for name in row)
    wanted = list(source.columns(names).values()) or ["unknown"]
    return pa.table({name: [row.get(name) for row in rows] for name in wanted})


def headers(file: Input) -> list[str]:
    """The field names of the first lines."""
    with file.open_text() as stream:
        return field_names(stream.read(SAMPLE_BYTES).removeprefix(BOM_UTF8).splitlines())


def field_names(lines: list[bytes]) -> list[str]:
    """The distinct names in the first of some lines."""
    return list(dict.fromkeys(name for line in lines[:SAMPLE_LINES] for name in _parse(line) or ()))


def _parse(line: bytes) -> dict[str, Any] | None:
    with suppress(json.JSONDecodeError, RecursionError):
        text = line.decode(errors="replace")
        row = json.loads(text, parse_int=str, parse_float=str, parse_constant=lambda _: None)
        return row if isinstance(row, dict) else None
    return None

"""Text whose fields stand in fixed columns."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from patent_spark.ingestion.formats.streams import Input, Shard, cut_off, record_blocks
from patent_spark.ingestion.matching import all_sources
from patent_spark.sources.common.layout import FixedWidthSource
from patent_spark.sources.common.rows import Block


@dataclass(frozen=True)
class FixedWidthReader:
    input: Input
    source: FixedWidthSource

    def blocks(self, shard: Shard) -> Iterator[Block]:
        """This shard of the rows."""
        for data, is_last in record_blocks(self.input, shard, self.likely_record_start):
            text = data.decode("utf-8-sig", errors="replace").replace("\r", "")
            lines = pc.split_pattern(pa.array([text]), "\n").flatten()
            lines = lines.filter(pc.not_equal(pc.utf8_trim_whitespace(lines), ""))
            fits = pc.match_substring_regex(lines, f"^{self.source.line}")
            if is_last and len(lines) and not fits[-1].as_py():
                raise cut_off("its last line is incomplete")
            sound, odd = lines.filter(fits), lines.filter(pc.invert(fits)).to_pylist()
            fields = {
                name: pc.utf8_slice_codeunits(sound, first - 1, last)
                for name, (first, last) in self.source.fields.items()
            }
            yield Block(pa.table(fields), [("fields out of their columns", line) for line in odd])

    def likely_record_start(self, window: bytes) -> int:
        return window.rfind(b"\n") + 1


def recognise(file: Input, head: bytes) -> list[FixedWidthReader]:
    """A reader, if the first line is that of a known source."""
    first = head[:1000].decode("utf-8-sig", errors="replace").lstrip("\r\n")
    sources = (source for source in all_sources() if isinstance(source, FixedWidthSource))
    return [FixedWidthReader(file, source) for source in sources if re.match(source.line, first)]

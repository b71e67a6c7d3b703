"""Parquet files."""

from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.parquet as pq

from patent_spark.ingestion.formats.streams import BLOCK_BYTES, Input, Shard, cut_off
from patent_spark.sources.common.layout import TableSource
from patent_spark.sources.common.rows import Block

MAGIC = b"PAR1"
MAX_BLOCK_ROWS = 1 << 18


@dataclass(frozen=True)
class ParquetReader:
    """Shards divide the row groups."""

    input: Input
    source: TableSource

    def blocks(self, shard: Shard) -> Iterator[Block]:
        """This shard of the rows."""
        with self.input.open() as stream:
            file = pq.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
            wanted = list(set(self.source.columns(file.schema_arrow.names).values()))
            groups = [file.metadata.row_group(n) for n in range(file.num_row_groups)]
            self.input.check_size(sum(group.total_byte_size for group in groups))
            for number, group in enumerate(groups):
                if not shard.owns(number):
                    continue
                rows = BLOCK_BYTES * group.num_rows // max(group.total_byte_size, 1)
                size = min(max(rows, 1), MAX_BLOCK_ROWS)
                for batch in file.iter_batches(size, [number], wanted, use_threads=False):
                    yield Block(pa.table(batch))


def headers(file: Input) -> list[str]:
    """The column names."""
    with file.open() as stream:
        try:
            return pq.read_schema(stream).names
        except pa.ArrowInvalid, OSError:
            raise cut_off("it has no Parquet footer") from None

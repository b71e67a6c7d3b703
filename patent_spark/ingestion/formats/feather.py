"""Feather files, as HUPD's table of metadata is."""

from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa

from patent_spark.ingestion.formats.streams import Input, Shard
from patent_spark.sources.common.layout import TableSource
from patent_spark.sources.common.rows import Block

MAGIC = b"ARROW1"


@dataclass(frozen=True)
class FeatherReader:
    """Shards divide the record batches."""

    input: Input
    source: TableSource

    def blocks(self, shard: Shard) -> Iterator[Block]:
        """This shard of the rows."""
        with self.input.open() as stream:
            file = pa.ipc.open_file(stream)
            for number in filter(shard.owns, range(file.num_record_batches)):
                yield Block(pa.table(file.get_batch(number)))


def headers(file: Input) -> list[str]:
    """The column names."""
    with file.open() as stream:
        return list(pa.ipc.open_file(stream).schema.names)

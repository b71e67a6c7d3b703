"""Divides the inputs into shards, one for each task."""

import codecs
import math
from itertools import pairwise

from patent_spark.ingestion.formats import streams
from patent_spark.ingestion.formats.streams import RangeReader, Reader, Shard
from patent_spark.ingestion.recognition import naming

MAX_RANGE_BYTES = 256 << 20
WINDOW_BYTES = 2 << 20  # in which the driver looks for the start of a record
# A gzip or Parquet file counts as this many times its size.
PACKING_RATIO = 5


def unpacked_bytes(reader: Reader) -> int:
    """About how much there is to parse."""
    file = reader.input
    packed = file.label.lower().endswith((".gz", ".parquet"))
    return (file.member_bytes or file.stored_bytes) * (PACKING_RATIO if packed else 1)


def shards_of(reader: Reader, bytes_per_core: float) -> list[Shard]:
    """In the order of the file. A packed input is divided only if it exceeds one core's part."""
    file, size = reader.input, unpacked_bytes(reader)
    if size <= streams.BLOCK_BYTES:
        return [Shard()]
    with naming(file.label):
        is_utf8 = codecs.lookup(file.settings.encoding).name == "utf-8"
        if isinstance(reader, RangeReader) and is_utf8 and not file.is_packed:
            range_bytes = min(max(bytes_per_core, streams.BLOCK_BYTES), MAX_RANGE_BYTES)
            return byte_ranges(reader, math.ceil(size / range_bytes))
    count = math.ceil(size / max(bytes_per_core, streams.BLOCK_BYTES))
    return [Shard(number=number, count=count) for number in range(count)]


def byte_ranges(reader: RangeReader, count: int) -> list[Shard]:
    """At most `count` ranges of similar length, each cut where a record is likely to start."""
    size, cuts = reader.input.stored_bytes, set()
    with reader.input.open() as stream:
        for number in range(1, count):
            window_start = stream.seek(size * number // count)
            if offset := reader.likely_record_start(stream.read(WINDOW_BYTES)):
                cuts.add(window_start + offset)
    starts = [0, *sorted(cuts - {size})]
    return [Shard(start, stop) for start, stop in pairwise(starts)] + [Shard(starts[-1])]

"""Reads one shard of one input into staged rows. Runs on an executor, and needs no JVM."""

import uuid
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from patent_spark.errors import UserError
from patent_spark.ingestion.formats.streams import Reader, Shard
from patent_spark.ingestion.ledger import SortedFile, Tally
from patent_spark.ingestion.recognition import NotStoredError, naming
from patent_spark.platform.storage import for_arrow
from patent_spark.sources.common.layout import TableSource
from patent_spark.sources.common.rows import MAX_FIELD_BYTES, Rows

RUN_BYTES = 48 << 20
# Each row group of a sorted run covers a narrow range of keys, and can be read alone.
ROW_GROUPS = 24
MIN_GROUP_ROWS = 2048
# Runs of long texts are many and overlap, so a range of keys must be able to read little of each.
TEXT_GROUP_BYTES = 384 << 10
# If next to none of a file's first so many rows is sound, the rest is not waited for.
HOPELESS_ROWS = 100_000
REPETITIVE = ["convey_text", "source_file", "reason"]


def converted(reader: Reader, shard: Shard) -> Iterator[Rows]:
    """This shard's blocks, after the source has judged each row and emitted its staged rows."""
    source = reader.source
    assert source.convert is not None
    for block in reader.blocks(shard):
        names, order = block.table.column_names, reader.input.settings.date_order
        if isinstance(source, TableSource):
            rows = Rows(block, source.columns(names), order)
            rows.drop_empty()
        else:
            rows = Rows(block, {name: name for name in names}, order)
        source.convert(rows)
        yield rows


def stage(reader: Reader, shard: Shard, folder: Path) -> tuple[Tally, list[SortedFile]]:
    """Write this shard's staged rows and rejects into `folder`."""
    tally, runs = Tally(), []
    pending: dict[str, list[pa.Table]] = defaultdict(list)
    with naming(reader.input.label):
        for rows in converted(reader, shard):
            rejects = rows.rejects()
            reasons = Counter(reason for reason, _ in rejects)
            tally += Tally(rows.kept(), rows.filtered, reasons, rows.blanked())
            if tally.read > HOPELESS_ROWS and not shard.start:
                check_rejected_share(reader, tally, 0.99)
            if rejects:
                pending["rejects"].append(_reject_rows(reader.input.label, rejects))
            for part, staged in rows.emitted():
                pending[part].append(staged)
            for part in list(pending):
                if sum(table.nbytes for table in pending[part]) > RUN_BYTES:
                    runs.append(_write_run(folder, part, pending.pop(part)))
    return tally, runs + [_write_run(folder, part, tables) for part, tables in pending.items()]


def check_rejected_share(reader: Reader, tally: Tally, most: float) -> None:
    """A file that is mostly faulty was misread or is the wrong file."""
    rejected, rows = sum(tally.rejected.values()), tally.read - tally.filtered.get("empty row", 0)
    if rejected > most * rows:
        reasons = "; ".join(f"{why}: {n:,}" for why, n in Counter(tally.rejected).most_common(3))
        raise UserError(
            f"read as {reader.source.name}, {rejected:,} of {rows:,} rows are faulty ({reasons}). "
            "Correct the file, or leave it out."
        )


def _reject_rows(label: str, rejects: list[tuple[str, str]]) -> pa.Table:
    first_key = uuid.uuid4().int >> 66
    return pa.table(
        {
            "key": first_key + np.arange(len(rejects)),
            "source_file": [label] * len(rejects),
            "reason": [reason for reason, _ in rejects],
            "row": [row[:MAX_FIELD_BYTES] for _, row in rejects],
        }
    )


def _write_run(folder: Path, part: str, tables: list[pa.Table]) -> SortedFile:
    staged = pa.concat_tables(tables, promote_options="default")
    filled = [name for name in staged.column_names if staged[name].null_count < len(staged)]
    staged = staged.select(sorted(filled, key=lambda name: name != "key"))
    keys = staged["key"].to_numpy()
    if (keys[1:] < keys[:-1]).any():
        staged = staged.take(np.argsort(keys, kind="stable"))
    group_rows = max(len(staged) // ROW_GROUPS + 1, MIN_GROUP_ROWS)
    if has_prose := "description" in filled or "claims" in filled:
        group_rows = min(group_rows, len(staged) * TEXT_GROUP_BYTES // staged.nbytes + 1)
    path = folder / f"{part}-{uuid.uuid4().hex}.parquet"
    name, filesystem = for_arrow(path)
    try:
        pq.write_table(
            staged,
            name,
            filesystem=filesystem,
            row_group_size=group_rows,
            compression="zstd" if has_prose else "lz4",
            use_dictionary=REPETITIVE,
            write_statistics=["key"],
        )
    except OSError as error:
        raise NotStoredError(
            f"{folder} could not be written ({error.strerror or error}). If its disk is full, "
            "free some space and run the same command again."
        ) from None
    relative = f"{folder.name}/{path.name}"
    return SortedFile(
        relative, part, len(staged), int(keys.min()), int(keys.max()), filled, path.stat().st_size
    )

"""How staged rows about one key from many files become one row.

A part named after a table holds whole rows, with any of its columns. A part named `table.column`
holds one row for each item of a list, as PatentsView's CPC table does.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from patent_spark.ingestion.staged_rows import Origin
from patent_spark.platform.arrays import combine_chunks
from patent_spark.records.arrays import run_starts, to_mask

StagedRows = dict[str, list[tuple[Origin, pa.Table]]]
# From items in order, the row that owns each and the number of rows, to those rows' columns.
Gather = Callable[[pa.Table, np.ndarray, int], dict[str, pa.Array]]
Precedence = Callable[[pa.Table], Sequence[np.ndarray]]  # numbers for each version
RANK_STEP = 1 << 32
ARROW_TYPES = {
    "string": pa.string(),
    "date": pa.date32(),
    "int": pa.int32(),
    "bigint": pa.int64(),
    "boolean": pa.bool_(),
    "array<string>": pa.list_(pa.string()),
    "array<bigint>": pa.list_(pa.int64()),
}


def candidates(staged: StagedRows, table: str, gathers: Mapping[str, Gather]) -> pa.Table:
    """Every file's version of each row, with its `standing`: by rank, then by arrival."""
    versions = [_with_standing(rows, origin) for origin, rows in staged.get(table, [])]
    for name, gather in gathers.items():
        versions += _gathered(staged.get(f"{table}.{name}", []), gather)
    empty = pa.schema({"key": pa.int64(), "standing": pa.int64()}).empty_table()
    return pa.concat_tables([empty, *versions], promote_options="default")


def best_values(versions: pa.Table, precedence: Precedence = lambda _: ()) -> pa.Table:
    """One row a key, each column from the first version that has a value.

    Versions are ordered by their `precedence`, then by standing, greatest first.
    """
    keys = versions["key"].to_numpy()
    by_key, owners = np.argsort(keys, kind="stable"), np.empty(len(keys), int)
    starts = run_starts(keys[by_key])
    owners[by_key] = np.cumsum(starts) - 1

    @cache
    def worst_first() -> np.ndarray:
        return np.lexsort([versions["standing"].to_numpy(), *reversed(precedence(versions))])

    merged = {"key": pa.array(keys[by_key[starts]])}
    for name in set(versions.column_names) - {"key", "standing"}:
        has_value, chosen = to_mask(versions[name].is_valid()), np.full(len(merged["key"]), -1)
        rows = np.flatnonzero(has_value)
        chosen[owners[rows]] = rows
        if np.count_nonzero(chosen >= 0) < len(rows):  # seldom do two versions have a value
            rows = worst_first()[has_value[worst_first()]]
            chosen[owners[rows]] = rows  # the last to be written stays
        if len(chosen) and chosen[0] >= 0 and (np.diff(chosen) == 1).all():  # all from one file
            merged[name] = versions[name].slice(chosen[0], len(chosen))
        else:
            merged[name] = versions[name].take(pa.array(chosen, mask=chosen < 0))
    return pa.table(merged)


def column(table: pa.Table, name: str, kind: pa.DataType) -> pa.Array:
    """A column, which is all null if no file supplied it."""
    if name not in table.column_names:
        return pa.nulls(len(table), kind)
    return combine_chunks(table[name]).cast(kind)


def in_layout(table: pa.Table, layout: Mapping[str, str], **computed: pa.Array) -> pa.Table:
    """The columns of one of `records.schemas`, from `computed` or else from `table`."""
    return pa.table(
        {
            name: computed[name] if name in computed else column(table, name, ARROW_TYPES[kind])
            for name, kind in layout.items()
        }
    )


def _with_standing(rows: pa.Table, origin: Origin) -> pa.Table:
    standing = np.full(len(rows), origin.rank * RANK_STEP + origin.order)
    return rows.append_column("standing", pa.array(standing))


def _gathered(runs: list[tuple[Origin, pa.Table]], gather: Gather) -> Iterator[pa.Table]:
    """One version of each key's list for each source, whose files may each hold part of it."""
    by_rank = defaultdict(list)
    for origin, items in runs:
        by_rank[origin.rank].append((origin, items))
    for same_source in by_rank.values():
        items = pa.concat_tables(_latest_releases(same_source), promote_options="default")
        keys = items["key"].to_numpy()
        positions = np.asarray(pc.fill_null(column(items, "position", pa.int32()), 0))
        step = np.diff(keys)
        if ((step < 0) | ((step == 0) & (np.diff(positions) < 0))).any():
            order = np.lexsort([positions, keys])
            items, keys = items.take(order), keys[order]
        starts = run_starts(keys)
        lists = gather(items, np.cumsum(starts) - 1, int(starts.sum()))
        yield _with_standing(pa.table({"key": keys[starts], **lists}), same_source[-1][0])


def _latest_releases(runs: list[tuple[Origin, pa.Table]]) -> Iterator[pa.Table]:
    """A later file of the same name is a new release: it replaces the lists that it mentions."""
    for origin, items in runs:
        later = [
            newer["key"].to_numpy()
            for other, newer in runs
            if other.name == origin.name and other.batch > origin.batch
        ]
        if later:
            items = items.filter(~np.isin(items["key"].to_numpy(), np.concatenate(later)))
        yield items

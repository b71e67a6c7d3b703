"""The rows of `conveyances`, from the staged rows in one range of records."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from patent_spark.ingestion.assembly import Context, listed
from patent_spark.ingestion.merging import (
    RANK_STEP,
    StagedRows,
    best_values,
    candidates,
    column,
    in_layout,
)
from patent_spark.platform.arrays import list_items, open_parquet
from patent_spark.records import schemas
from patent_spark.records.arrays import (
    as_lists,
    first_occurrences,
    map_distinct,
    null_unless,
    to_mask,
    value_codes,
)
from patent_spark.records.dates import earliest_dates
from patent_spark.records.kinds import conveyance_kind
from patent_spark.records.schemas import FIRST_OWN_KEY, FRAMES_PER_REEL, NUMBERS

PROPERTIES = pa.list_(pa.struct(dict.fromkeys(NUMBERS, pa.string())))
NAMES = pa.list_(pa.string())


def conveyances(staged: StagedRows, context: Context) -> pa.Table:
    """One row for each property of each record, in the record's latest update."""
    parts = {"assignors": _assignors, "assignees": listed("assignees"), "properties": _properties}
    records = best_values(candidates(staged, "conveyances", parts), _precedence)
    recorded = to_mask(column(records, "recorded_on", pa.date32()).is_valid())
    records = records.filter(recorded & ~to_mask(column(records, "purged", pa.bool_())))

    recorded_on = column(records, "recorded_on", pa.date32())
    executed_on = column(records, "executed_on", pa.date32())
    sound = to_mask(pc.less_equal(executed_on, recorded_on))
    note = pc.if_else(executed_on.is_null(), "no execution date", "executed after it was recorded")
    owners, numbers = _distinct_properties(*_all_properties(records, context))
    records = in_layout(
        records,
        schemas.CONVEYANCES,
        record_id=_record_ids(records["key"].to_numpy()),
        kind=_kinds(records, context.kind_overrides),
        executed_on=pc.if_else(sound, executed_on, recorded_on),
        date_note=null_unless(note, ~sound),
    )
    rows = records.take(owners)
    return in_layout(
        rows, schemas.CONVEYANCES, **dict(zip(NUMBERS, numbers.flatten(), strict=True))
    )


def _all_properties(records: pa.Table, context: Context) -> tuple[np.ndarray, pa.Array]:
    """The record of each property, and its numbers. A docket stands for all of its patents."""
    lists = [column(records, name, PROPERTIES) for name in ("properties", "more_properties")]
    if (dockets := column(records, "docket", pa.int64())).null_count < len(records):
        patents = defaultdict(list)
        for row in (row for run in context.dockets for row in open_parquet(run).read().to_pylist()):
            patents[row["key"]].append(row)
        # An unknown docket gives a row with no number, which `label` counts as on no known patent.
        found = [docket and patents.get(docket, [{}]) for docket in dockets.to_pylist()]
        lists.append(pa.array(found, PROPERTIES))
    owners, numbers = zip(*map(list_items, lists), strict=True)
    return np.concatenate(owners), pa.concat_arrays(numbers)


def _assignors(items: pa.Table, owners: np.ndarray, length: int) -> dict[str, pa.Array]:
    executed_on = earliest_dates(owners, column(items, "executed_on", pa.date32()), length)
    return listed("assignors")(items, owners, length) | {"executed_on": executed_on}


def _properties(items: pa.Table, owners: np.ndarray, length: int) -> dict[str, pa.Array]:
    numbers = [column(items, name, pa.string()) for name in NUMBERS]
    return {"properties": as_lists(owners, pa.StructArray.from_arrays(numbers, NUMBERS), length)}


def _precedence(versions: pa.Table) -> tuple[np.ndarray, np.ndarray]:
    """The day of the update, and whether it purges the record.

    Lists from side tables carry no date, and are as recent as their source's record.
    """
    purged = to_mask(column(versions, "purged", pa.bool_()))
    updated_on = column(versions, "updated_on", pa.date32()).cast(pa.int32())
    days = np.asarray(pc.fill_null(updated_on, 0))
    # A purge without any date is taken to be the last word.
    undated = to_mask(updated_on.is_null())
    days = np.where(undated & purged, 1 << 30, days)
    ranks = versions["standing"].to_numpy() // RANK_STEP
    same_source = value_codes(column(versions, "key", pa.int64())).astype(np.int64) * 128 + ranks
    groups = value_codes(pa.array(same_source))
    latest = np.zeros(len(days), days.dtype)
    np.maximum.at(latest, groups, days)
    return np.where(undated, latest[groups], days), purged


def _record_ids(keys: np.ndarray) -> pa.Array:
    own = keys >= FIRST_OWN_KEY
    reels, frames = np.divmod(keys, FRAMES_PER_REEL)
    left = pc.if_else(own, "own", pa.array(reels).cast(pa.string()))
    right = pa.array(np.where(own, keys - FIRST_OWN_KEY, frames)).cast(pa.string())
    return pc.binary_join_element_wise(left, right, "/")


def _kinds(records: pa.Table, overrides: Mapping[str, str]) -> pa.Array:
    """Each distinct text is classified once. Only licences depend on who receives them."""
    texts = pc.fill_null(column(records, "convey_text", pa.string()), "")
    kinds = map_distinct(texts, lambda text: conveyance_kind(text, (), overrides), pa.string())
    public = records["key"].to_numpy() < FIRST_OWN_KEY
    licences = to_mask(pc.equal(kinds, "commercial_license")) & public
    assignees = column(records, "assignees", NAMES).filter(licences).to_pylist()
    revised = [
        conveyance_kind(text, names or (), overrides)
        for text, names in zip(texts.filter(licences).to_pylist(), assignees, strict=True)
    ]
    return pc.replace_with_mask(kinds, licences, pa.array(revised, pa.string()))


def _distinct_properties(owners: np.ndarray, numbers: pa.Array) -> tuple[np.ndarray, pa.Array]:
    """A record may list a property twice, or once by application and again with its patent."""
    patent, application, publication = numbers.flatten()
    has = [to_mask(number.is_valid()) for number in (patent, application, publication)]
    fullest_first = np.lexsort([~has[2], ~has[1], ~has[0], owners])
    owners, numbers = owners[fullest_first], numbers.take(fullest_first)
    keep, identified = np.zeros(len(owners), bool), np.zeros(len(owners), bool)
    for number in numbers.flatten():
        present = to_mask(number.is_valid())
        if (deciding := present & ~identified).any():
            keep |= deciding & first_occurrences(owners, number)
        identified |= present
    keep |= ~identified
    return owners[keep], numbers.filter(keep)

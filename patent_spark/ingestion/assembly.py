"""The rows of `patents` and the smaller tables, from one range of staged keys."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from patent_spark.ingestion.merging import (
    Gather,
    StagedRows,
    best_values,
    candidates,
    column,
    in_layout,
)
from patent_spark.platform.arrays import day_numbers, open_parquet
from patent_spark.records import schemas
from patent_spark.records.arrays import (
    ascending_lists,
    distinct_lists,
    null_unless,
    run_starts,
    to_mask,
    value_codes,
)
from patent_spark.records.dates import earliest_dates
from patent_spark.records.numbers import patents_of_keys

# Patents under secrecy orders have waited 67 years.
MAX_PENDENCY_DAYS = 70 * 365


@dataclass(frozen=True)
class Context:
    """What a row depends on besides the staged rows of its own key."""

    has_citation_table: bool
    assignee_names: list[Path]  # runs that say whom the old layout's assignee ids stand for
    dockets: list[Path]  # runs that say which patents a user's docket numbers stand for
    kind_overrides: Mapping[str, str]
    export_days: Mapping[int, int]  # by batch, the latest day in its exports of applications


def listed(name: str) -> Gather:
    """Gathers the distinct values into a list."""
    return lambda items, owners, length: {
        name: distinct_lists(owners, column(items, "value", pa.string()), length)
    }


def counted(name: str, listed_as: str | None = None) -> Gather:
    """Counts the distinct values, which are integers, and may also list them."""

    def gather(items: pa.Table, owners: np.ndarray, length: int) -> dict[str, pa.Array]:
        lists = ascending_lists(owners, items["value"].to_numpy(), length)
        counts = {name: pc.fill_null(pc.list_value_length(lists), 0)}
        return counts | {listed_as: lists} if listed_as else counts

    return gather


DOCUMENT_PARTS = {
    "cpc": listed("cpc"),
    "assignees": listed("assignees"),
    "inventors": listed("inventors"),
    "claim_count": counted("claim_count"),
    "independent_claim_count": counted("independent_claim_count"),
    "citation_count": counted("citation_count", listed_as="cited"),
}


def patents(staged: StagedRows, context: Context) -> pa.Table:
    """A patent appears once some source has given its grant date, unless it was withdrawn."""
    parts = DOCUMENT_PARTS | {
        "assignee_ids": _named_assignees(context.assignee_names),
        "cpc_at_issue": listed("cpc_at_issue"),
        "earliest_filing_date": _earliest_filing,
        "reissue_of": _original,
    }
    merged = best_values(candidates(staged, "patents", parts))
    granted = to_mask(column(merged, "grant_date", pa.date32()).is_valid())
    shown = granted & ~to_mask(column(merged, "withdrawn", pa.bool_()))
    merged = merged if shown.all() else merged.filter(shown)

    filing_date = column(merged, "filing_date", pa.date32())
    pendency = pc.days_between(filing_date, column(merged, "grant_date", pa.date32()))
    impossible = to_mask(pc.or_(pc.less(pendency, 0), pc.greater(pendency, MAX_PENDENCY_DAYS)))
    note = "filing date after the grant or over 70 years before it"
    citations = column(merged, "citation_count", pa.int32())
    if context.has_citation_table:
        # PatentsView has no row for a patent that cites none. It says nothing of other patents.
        covered = column(merged, "in_patentsview", pa.bool_())
        citations = pc.coalesce(
            citations, null_unless(pa.repeat(np.int32(0), len(merged)), covered)
        )
    ids, types = patents_of_keys(merged["key"].to_numpy())
    at_issue, current = (column(merged, n, pa.list_(pa.string())) for n in ("cpc_at_issue", "cpc"))
    return in_layout(
        merged,
        schemas.PATENTS,
        cpc=pc.coalesce(at_issue, current),
        cpc_current=null_unless(current, at_issue.is_valid()),
        patent_id=ids,
        patent_type=types,
        filing_date=null_unless(filing_date, ~impossible),
        citation_count=citations,
        simulated=pc.fill_null(column(merged, "simulated", pa.bool_()), False),
        date_note=null_unless(pa.repeat(note, len(merged)), impossible),
    )


def publications(staged: StagedRows, context: Context) -> pa.Table:
    """A pre-grant publication appears once any source mentions it."""
    merged = best_values(candidates(staged, "publications", DOCUMENT_PARTS))
    return in_layout(merged, schemas.PUBLICATIONS, publication_id=merged["key"].cast(pa.string()))


def fee_events(staged: StagedRows, context: Context) -> pa.Table:
    """Each release of the file repeats the earlier events. Its copy of one is the one kept."""
    events = candidates(staged, "fee_events", {})
    days, codes = column(events, "entered_on", pa.date32()), column(events, "code", pa.string())
    same = np.array([value_codes(codes), day_numbers(days), events["key"].to_numpy()])
    order = np.lexsort([-events["standing"].to_numpy(), *same])
    events = events.take(order[np.any([run_starts(values) for values in same[:, order]], axis=0)])
    ids = patents_of_keys(events["key"].to_numpy())[0]
    return in_layout(events, schemas.FEE_EVENTS, patent_id=ids)


def own_groups(staged: StagedRows, context: Context) -> pa.Table:
    """A later file overrules an earlier one."""
    return in_layout(best_values(candidates(staged, "own_groups", {})), schemas.OWN_GROUPS)


def rejects(staged: StagedRows, context: Context) -> pa.Table:
    """Faulty rows stay as they were set aside."""
    return in_layout(candidates(staged, "rejects", {}), schemas.REJECTS)


def _earliest_filing(items: pa.Table, owners: np.ndarray, length: int) -> dict[str, pa.Array]:
    dates = column(items, "value", pa.date32())
    return {"earliest_filing_date": earliest_dates(owners, dates, length)}


def _original(items: pa.Table, owners: np.ndarray, length: int) -> dict[str, pa.Array]:
    """A reissue of a reissue names both. The lowest key is the utility patent's."""
    lowest = np.minimum.reduceat(items["value"].to_numpy(), np.flatnonzero(run_starts(owners)))
    return {"reissue_of": patents_of_keys(lowest)[0]}


def _named_assignees(runs: list[Path]) -> Gather:
    def gather(items: pa.Table, owners: np.ndarray, length: int) -> dict[str, pa.Array]:
        if not runs:
            return {}
        # The newest name comes first, and is the one that is found.
        tables = [open_parquet(path).read() for path in reversed(runs)]
        known = pa.concat_tables(tables, promote_options="default")
        found = pc.index_in(column(items, "value", pa.string()), column(known, "id", pa.string()))
        names = column(known, "name", pa.string()).take(found)
        return {"assignees": distinct_lists(owners, names, length)}

    return gather

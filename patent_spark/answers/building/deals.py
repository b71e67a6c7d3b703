"""The recorded deals that comparables and candidates come from."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from patent_spark.answers.catalogue import Deals, Parties
from patent_spark.licensing.labels.definitions import query_events
from patent_spark.licensing.labels.register import Register
from patent_spark.platform.arrays import day_numbers, positions_in, whole
from patent_spark.platform.ragged import Ragged
from patent_spark.platform.workspace import Workspace
from patent_spark.records.arrays import flags
from patent_spark.records.parties import party_keys
from patent_spark.settings.sections import LabelSettings

TRADED = "kind = 'commercial_license' OR (kind = 'sale' AND executed_on > grant_date)"
MOST_TRADED = 200_000  # the latest: who bought long ago says little of who would today


def all_deals(
    workspace: Workspace, label: LabelSettings, as_of: str, register: Register, parties: Parties
) -> Deals:
    """Those that had been recorded by `as_of`."""
    wanted = f"FROM marked WHERE recorded_on <= '{as_of}' AND (is_event OR {TRADED})"
    deals = query_events(
        workspace,
        label,
        f"SELECT patent_id, record_id, kind, executed_on, is_event {wanted} "
        "ORDER BY executed_on, record_id, patent_id",
    )
    received = query_events(
        workspace,
        label,
        "SELECT DISTINCT record_id, name FROM (SELECT record_id, unnest(assignees) AS name "
        f"FROM conveyances WHERE record_id IN (SELECT record_id {wanted}))",
        "conveyances",
    )
    records = pc.dictionary_encode(whole(deals["record_id"]))
    record = pc.fill_null(pc.index_in(received["record_id"], records.dictionary), -1).to_numpy()
    party = positions_in(parties.keys, party_keys(whole(received["name"])))
    row, party = Ragged.of(record, party, len(records.dictionary)).take(records.indices.to_numpy())
    # A deal whose receiver is not named still makes its patent a comparable.
    unnamed = np.setdiff1d(np.arange(len(deals)), row)
    order = np.argsort(np.r_[row, unnamed], kind="stable")
    deals = deals.take(np.r_[row, unnamed][order])
    return Deals(
        register.named_by("patent_id", whole(deals["patent_id"])),
        np.r_[party, np.full(len(unnamed), -1)][order],
        whole(deals["kind"]),
        flags(deals["is_event"]),
        day_numbers(deals["executed_on"]),
        whole(deals["record_id"]),
    )


def indexed_patents(deals: Deals) -> dict[str, np.ndarray]:
    """The patents of each index of neighbours."""
    is_trade = flags(pc.is_in(deals.kind, pa.array(["commercial_license", "sale"])))
    patents, newest = np.unique(deals.patent[is_trade][::-1], return_index=True)
    return {
        "comparable": np.unique(deals.patent[deals.is_event]),
        "traded": patents[np.argsort(newest)[:MOST_TRADED]],
    }

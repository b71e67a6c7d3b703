"""The directory of parties, from every name on a patent's face or in a record."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from patent_spark.answers.catalogue import Parties
from patent_spark.licensing.history.layout import ENTRY_KINDS, RENAMINGS
from patent_spark.licensing.history.store import History
from patent_spark.platform.arrays import positions_in, whole
from patent_spark.platform.workspace import Workspace
from patent_spark.records.arrays import flags, run_starts
from patent_spark.records.kinds import is_federal_agency
from patent_spark.records.parties import LENDER, NO_PARTY, party_keys

RENAMINGS_IN_A_ROW = 8


def all_parties(workspace: Workspace, history: History) -> Parties:
    """A party goes by its commonest name on patents, or failing that in records."""
    counted = (
        "SELECT name, role, count(*) AS n FROM (SELECT unnest(assignees) AS name, {} AS role "
        "FROM t) WHERE name IS NOT NULL GROUP BY 1, 2"
    )
    patents, conveyances = workspace.table("patents"), workspace.table("conveyances")
    tables = (patents.query(counted.format("'grantee'")), conveyances.query(counted.format("kind")))
    mentions = pa.concat_tables(tables, promote_options="permissive").sort_by("name")
    names, count = whole(mentions["name"]), mentions["n"].to_numpy()
    granted, secured = (
        flags(pc.equal(mentions["role"], r)) for r in ("grantee", "security_interest")
    )
    keys, party = np.unique(party_keys(names), return_inverse=True)

    distinct = pc.unique(names)
    agencies = distinct.filter([is_federal_agency(name) for name in distinct.to_pylist()])
    barred = flags(pc.match_substring_regex(names, LENDER)) | flags(pc.is_in(names, agencies))
    # A firm that took one pledge from a customer is no lender.
    lends = np.bincount(party, count * secured) > np.bincount(party, count * granted)
    order = np.lexsort([-count, ~granted, party])
    return Parties(
        keys,
        names.take(order[run_starts(party[order])]),
        _successors(keys, history),
        (np.bincount(party, barred) == 0) & ~lends & (keys != NO_PARTY),
    )


def _successors(keys: np.ndarray, history: History) -> np.ndarray:
    """A party has become another if renaming took more patents there than it still has."""
    starts, owners = history.entry_starts, history.entry_owners
    before, has_entries = np.roll(owners, 1), np.diff(starts) > 0
    before[starts[:-1][has_entries]] = history.first_owner[has_entries]
    renamed = np.isin(history.entry_kinds, [ENTRY_KINDS.index(kind) for kind in RENAMINGS])
    renamed &= (before != owners) & (before != NO_PARTY)
    moves = np.column_stack([positions_in(keys, side[renamed]) for side in (before, owners)])
    moves, counts = np.unique(moves, axis=0, return_counts=True)
    held = history.totals_on(keys[moves[:, 0]], np.full(len(moves), history.until))[:, 0]
    clear = np.flatnonzero((counts > held) & (moves >= 0).all(axis=1))
    clear = clear[np.argsort(counts[clear])]  # the commonest is written last
    successor = np.arange(len(keys), dtype=np.int32)
    successor[moves[clear, 0]] = moves[clear, 1]
    latest = successor
    for _ in range(RENAMINGS_IN_A_ROW):
        latest = successor[latest]
    return np.asarray(latest)

"""Each patent's grant, records and end of term in one order, with its owner after each."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from patent_spark.licensing.history.layout import ENTRY_KINDS, TERM_DAYS
from patent_spark.licensing.history.store import NEVER
from patent_spark.records.parties import NO_PARTY

GRANT, END = len(ENTRY_KINDS), len(ENTRY_KINDS) + 1  # the kinds of a patent's first and last step


@dataclass(frozen=True)
class Timelines:
    """One value a step, patent after patent."""

    patent: np.ndarray  # its row in the history
    day: np.ndarray
    kind: np.ndarray  # a place in ENTRY_KINDS, or GRANT or END
    share: np.ndarray  # how much a deal counts
    owner: np.ndarray

    def former_owner(self) -> np.ndarray:
        return np.where(self.kind == GRANT, NO_PARTY, np.roll(self.owner, 1))


def timelines(
    entries: pa.Table, patents: pd.Index, granted: np.ndarray, on_face: np.ndarray, until: int
) -> Timelines:
    """Up to the day `until`, from the `recorded_entries` and each patent's grant and owner."""
    rows = patents.get_indexer(entries["key"].to_numpy())
    entries, rows = entries.filter(rows >= 0), rows[rows >= 0]
    grants, ends = (np.flatnonzero(granted + days <= until) for days in (0, TERM_DAYS))
    patent = np.concatenate([grants, rows, ends], dtype=np.int32)
    order = np.argsort(patent, kind="stable")

    def steps(name: str, at_grant: np.ndarray | int, at_end: np.ndarray | int) -> np.ndarray:
        recorded = entries[name].to_numpy()
        values = np.empty(len(patent), recorded.dtype)
        first, middle, last = np.split(values, [len(grants), len(grants) + len(rows)])
        first[:], middle[:], last[:] = at_grant, recorded, at_end
        return values[order]

    kind, party = steps("kind", GRANT, END), steps("party", on_face[grants], NO_PARTY)
    day = steps("day", granted[grants], granted[ends] + TERM_DAYS)
    # An old deal that is recorded late does not undo a newer one.
    executed = np.where(party == NO_PARTY, -NEVER, steps("executed", -NEVER, -NEVER))
    newest = pd.Series(executed).groupby(patent[order]).cummax().to_numpy()
    moves = (kind >= GRANT) | ((party != NO_PARTY) & (executed == newest))
    return Timelines(patent[order], day, kind, steps("share", 0, 0), party[last_where(moves)])


def last_where(marked: np.ndarray) -> np.ndarray:
    """For each step, the latest marked one up to and including it."""
    return np.maximum.accumulate(np.where(marked, np.arange(len(marked)), 0))

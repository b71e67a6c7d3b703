"""Running totals by owner, by subclass and for all patents.

Each record adds to a few totals, so the work grows with the records and not with any portfolio.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from patent_spark.licensing.history.layout import (
    DEALS,
    ENTRY_KINDS,
    EPOCH_DAY,
    EVERYONE,
    RENAMINGS,
    TOTALS,
    weight_on,
)
from patent_spark.licensing.history.store import DAY_BITS, place
from patent_spark.licensing.history.timelines import END, GRANT, Timelines, last_where
from patent_spark.records.parties import NO_PARTY

Amounts = dict[str, np.ndarray]  # for some of the TOTALS


class Changes(NamedTuple):
    """What is added to one party's totals on the day of each of some steps."""

    steps: np.ndarray
    party: np.ndarray
    amounts: Amounts


def tallies(timelines: Timelines, subclass: np.ndarray) -> dict[str, np.ndarray]:
    """The `parties`, `places` and `totals` of a history: each day on which a total changed."""
    changes = [*_of_owners(timelines), *_of_groups(timelines, subclass)]
    parties = np.unique(np.concatenate([pd.unique(change.party) for change in changes]))
    index = pd.Index(parties[parties != NO_PARTY])
    changed = [place(index.get_indexer(c.party), timelines.day[c.steps]) for c in changes]
    places, rows = np.unique(np.concatenate(changed), return_inverse=True)
    rows_of = np.split(rows, np.cumsum([len(own) for own in changed])[:-1])
    known = places >> DAY_BITS >= 0
    # Each party is summed apart, so that no other's later records can change its rounding.
    party = pd.Categorical.from_codes(places[known] >> DAY_BITS, index)
    totals = np.empty((len(party), len(TOTALS)), np.float32)
    for column, name in enumerate(TOTALS):
        daily = np.zeros(len(places))
        for change, own in zip(changes, rows_of, strict=True):
            if name in change.amounts:
                np.add.at(daily, own, change.amounts[name])
        totals[:, column] = pd.Series(daily[known]).groupby(party, observed=False).cumsum()
    return {"parties": index.to_numpy(), "places": places[known], "totals": totals}


def _of_owners(timelines: Timelines) -> Iterator[Changes]:
    """A tenure lasts from a grant or a sale to the next sale, through any changes of name."""
    owner, former, day = timelines.owner, timelines.former_owner(), timelines.day
    changed = owner != former
    renamed = np.isin(timelines.kind, [ENTRY_KINDS.index(kind) for kind in RENAMINGS])
    renamed &= changed & (former != NO_PARTY)
    tenure = last_where((changed & ~renamed) | (timelines.kind == GRANT))
    left, taken = (np.flatnonzero(changed & (side != NO_PARTY)) for side in (former, owner))
    yield Changes(left, former[left], _holding(-1, day[left]))
    yield Changes(taken, owner[taken], _holding(1, day[tenure[taken]]))
    for kind in DEALS:
        deals, amounts = _deals(timelines, kind)
        yield Changes(deals, former[deals], amounts)
        if kind != "sale":  # the sale that began a tenure was the seller's
            past = pd.DataFrame(amounts).groupby(tenure[deals]).cumsum()
            heirs = np.flatnonzero(renamed)
            last = np.searchsorted(deals, heirs) - 1
            inherit = np.append(tenure[deals], -1)[last] == tenure[heirs]
            inherited = {name: past[name].to_numpy()[last[inherit]] for name in amounts}
            yield Changes(heirs[inherit], owner[heirs[inherit]], inherited)


def _of_groups(timelines: Timelines, subclass: np.ndarray) -> Iterator[Changes]:
    parts = [_deals(timelines, kind) for kind in DEALS]
    for kind, count in ((GRANT, 1), (END, -1)):
        steps = np.flatnonzero(timelines.kind == kind)
        parts.append((steps, _holding(count, timelines.day[steps])))
    for steps, amounts in parts:
        yield Changes(steps, subclass[timelines.patent[steps]], amounts)
        yield Changes(steps, np.full(len(steps), EVERYONE), amounts)


def _deals(timelines: Timelines, kind: str) -> tuple[np.ndarray, Amounts]:
    steps = np.flatnonzero(timelines.kind == ENTRY_KINDS.index(kind))
    share = timelines.share[steps]
    return steps, {kind: share, f"{kind}_weighted": share * weight_on(timelines.day[steps])}


def _holding(count: float, since: np.ndarray) -> Amounts:
    return {
        "held": np.broadcast_to(float(count), since.shape),
        "held_from": float(count) * (since - EPOCH_DAY),
        "held_from_weighted": count * weight_on(since),
    }

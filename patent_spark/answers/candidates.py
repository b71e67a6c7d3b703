"""Ranks the parties that have licensed, bought or cited patents like the one asked about."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np
import pyarrow as pa

from patent_spark.catalogue.party_directory import PartyDirectory
from patent_spark.platform.ragged import places_in_group
from patent_spark.records.arrays import run_starts
from patent_spark.records.numbers import patents_of_keys

CANDIDATES = 10
ACTS = ("licensed", "bought", "cited")
PAIR = 1 << 32  # `a * PAIR + b` is two numbers as one, which sorts by the first


@dataclass(frozen=True)
class Evidence:
    """Arrays of one length, with an item for each act of a party on a similar patent."""

    query: np.ndarray
    party: np.ndarray  # a row of the `PartyDirectory`, or -1 where the record names nobody
    act: np.ndarray  # a place in `ACTS`
    patent: np.ndarray  # the similar patent's key
    weight: np.ndarray
    deal: np.ndarray  # a row of the deals, or -1 for a citation

    @classmethod
    def joined(cls, *parts: Self) -> Self:
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))

    def take(self, items: np.ndarray) -> Self:
        return type(self)(*(getattr(self, field.name)[items] for field in fields(self)))


def rank_candidates(
    evidence: Evidence,
    insiders: tuple[np.ndarray, np.ndarray],
    parties: PartyDirectory,
    deals: pa.Table,
) -> pa.Table:
    """Each query's strongest parties, with their counts of acts and the weightiest as an example.

    `insiders` are pairs of a query and a party whose group and brand give it no candidate. A deal
    that was recorded twice counts once. Every citation adds its weight, but a patent counts once:

        party  act       patent  weight
        Acme   licensed  2       0.9
        Acme   licensed  2       0.9      gives Acme the strength 0.9 + 0.1 + 0.1 = 1.1,
        Acme   cited     3       0.1      with `licensed` 1 and `cited` 1
        Acme   cited     3       0.1
    """
    evidence, pair = _allowed(evidence, insiders, parties)
    order = np.lexsort([-evidence.weight, pair])
    evidence, pair = evidence.take(order), pair[order]
    # A candidate is one run of `pair`. Its first item is its weightiest.
    first, candidate = np.flatnonzero(run_starts(pair)), np.cumsum(run_starts(pair)) - 1
    candidate_act = candidate * len(ACTS) + evidence.act
    is_new = np.zeros(len(pair), bool)
    is_new[np.unique(candidate_act * PAIR + evidence.patent, return_index=True)[1]] = True
    strength = np.bincount(candidate, evidence.weight * (is_new | (evidence.deal < 0)), len(first))
    counts = np.bincount(candidate_act[is_new], minlength=len(first) * len(ACTS))

    query, party = np.divmod(pair[first], PAIR)
    best = np.lexsort([-strength, query])
    best = best[places_in_group(query[best]) < CANDIDATES]
    example = evidence.take(first[best])
    deal = deals.take(pa.array(example.deal, mask=example.deal < 0))
    return pa.table(
        {
            "query": query[best],
            "rank": places_in_group(query[best]) + 1,
            "candidate": parties.named(party[best]),
            "strength": strength[best].astype(float),
            **dict(zip(ACTS, counts.reshape(-1, len(ACTS))[best].T.copy(), strict=True)),
            "example_act": pa.array(ACTS).take(example.act),
            "example_id": patents_of_keys(example.patent)[0],
            "example_executed_on": deal["executed_on"],
            "example_record_id": deal["record_id"],
        }
    )


def _allowed(
    evidence: Evidence, insiders: tuple[np.ndarray, np.ndarray], parties: PartyDirectory
) -> tuple[Evidence, np.ndarray]:
    """The acts of possible licensees, and for each its query and today's party as a pair."""
    evidence = evidence.take(evidence.party >= 0)
    today, (whose, insider) = parties.party[evidence.party], insiders
    allowed = parties.may_license[evidence.party] & parties.may_license[today]
    for kin in (parties.group, parties.brand):
        barred = whose[insider >= 0] * PAIR + kin[insider[insider >= 0]]
        allowed &= ~np.isin(evidence.query * PAIR + kin[today], barred)
    return evidence.take(allowed), (evidence.query * PAIR + today)[allowed]

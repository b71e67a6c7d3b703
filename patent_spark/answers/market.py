"""Comparables and candidate licensees, from the deals on the most similar patents."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from patent_spark.answers.catalogue import Catalogue
from patent_spark.answers.neighbours import Neighbours, unit_vectors
from patent_spark.licensing.features.featuriser import Featuriser
from patent_spark.platform.ragged import places_in_group
from patent_spark.records.arrays import run_starts, to_mask
from patent_spark.records.numbers import patents_of_keys

COMPARABLES, CANDIDATES = 5, 10
NEAREST = {"comparable": 10, "traded": 100}  # the patents whose deals count, from each index
NEAREST_CITED = 10  # and those whose citers count
ACTS = ("licensed", "bought", "cited")
# A deal counts the square of the cosine. A patent's citers share this much of that between them.
CITING_WEIGHT = 0.25
OWN_CITING_WEIGHT = 1.0
PAIR = 1 << 32  # a query and a party or patent as one number


@dataclass(frozen=True)
class Queries:
    """Patents or inventions to answer for."""

    vectors: np.ndarray
    patent: np.ndarray  # -1 for an invention
    owners: tuple[np.ndarray, np.ndarray]  # pairs of query and party


class CandidateFinder:
    """Both answers are tables in order of `query` and `rank`."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self.featuriser = Featuriser.load(catalogue.folder / "featuriser.json")
        self._indexes = {
            name: Neighbours.load(catalogue.folder / f"{name}.faiss") for name in NEAREST
        }
        self._executed_on = pa.array(catalogue.deals.executed_on, pa.date32())
        kinds = catalogue.deals.kind
        licensed, bought = (
            to_mask(pc.equal(kinds, kind)) for kind in ("commercial_license", "sale")
        )
        self._acts = np.select([licensed, bought], [0, 1], -1).astype(np.int8)

    def queries(self, patents: np.ndarray) -> Queries:
        """What `answer` needs to know of these patents."""
        catalogue = self._catalogue
        found, rows = catalogue.shelves["vectors"].take(patents)
        vectors = np.zeros((len(patents), self.featuriser.shape.text), np.float32)
        vectors[found] = unit_vectors(rows["text"], self.featuriser)
        query, assignees = catalogue.assignees_of.take(patents)
        owners = np.r_[query, : len(patents)], np.r_[assignees, catalogue.listing.owner[patents]]
        return Queries(vectors, patents, owners)

    def answer(self, queries: Queries) -> tuple[pa.Table, pa.Table]:
        """The comparables and the candidates."""
        found = [
            self._indexes[name].nearest(queries.vectors, queries.patent, count)
            for name, count in NEAREST.items()
        ]
        query, patent, cosine = map(np.concatenate, zip(*found, strict=True))
        distinct = np.unique(query * PAIR + patent, return_index=True)[1]
        order = distinct[np.lexsort([-cosine[distinct], query[distinct]])]
        evidence = self._evidence(queries, query[order], patent[order], cosine[order])
        return self._comparables(*found[0]), self._candidates(evidence)

    def _comparables(self, query: np.ndarray, patent: np.ndarray, cosine: np.ndarray) -> pa.Table:
        """Each with its first deal that is the scored event."""
        catalogue, rank = self._catalogue, places_in_group(query)
        query, patent, cosine, rank = (a[rank < COMPARABLES] for a in (query, patent, cosine, rank))
        of, deals = catalogue.deals_of.take(patent)
        events = catalogue.deals.is_event[deals]
        deal = deals[events][run_starts(of[events])]
        return pa.table(
            {
                "query": query,
                "rank": rank + 1,
                "comparable_id": self._numbers(patent),
                "title": catalogue.listing.titles.take(patent),
                "similarity": cosine,
                "counterparty": self._names(catalogue.deals.party[deal]),
                "executed_on": self._executed_on.take(deal),
                "record_id": catalogue.deals.record_id.take(deal),
            }
        )

    def _evidence(
        self, queries: Queries, query: np.ndarray, patent: np.ndarray, cosine: np.ndarray
    ) -> dict[str, np.ndarray]:
        """One row for each act of a possible licensee on a similar patent."""
        catalogue, known = self._catalogue, np.flatnonzero(queries.patent >= 0)
        of, deal = catalogue.deals_of.take(patent)
        dealt = (
            query[of],
            catalogue.deals.party[deal],
            self._acts[deal],
            patent[of],
            cosine[of] ** 2,
        )

        near = places_in_group(query) < NEAREST_CITED
        query, patent = np.r_[query[near], known], np.r_[patent[near], queries.patent[known]]
        weight = np.r_[CITING_WEIGHT * cosine[near] ** 2, np.full(len(known), OWN_CITING_WEIGHT)]
        of, citing = catalogue.citing.take(patent)
        no_deal = np.full(len(citing), -1)
        shares = weight[of] / np.bincount(of)[of]
        cited = (
            query[of],
            catalogue.listing.first_owner[citing],
            np.full(len(of), 2),
            patent[of],
            shares,
        )

        acts = list(map(np.concatenate, zip((*dealt, deal), (*cited, no_deal), strict=True)))
        is_named = acts[1] >= 0  # users' own records may name no party at all
        query, party, act, patent, weight, deal = (column[is_named] for column in acts)
        today = catalogue.parties.successor
        pair = query * PAIR + today[party]
        # Neither its owners, nor anyone who has already bought or licensed it.
        of, own_deal = catalogue.deals_of.take(queries.patent)
        insiders = zip(queries.owners, (of, catalogue.deals.party[own_deal]), strict=True)
        whose, insider = map(np.concatenate, insiders)
        barred = whose[insider >= 0] * PAIR + today[insider[insider >= 0]]
        allowed = (act >= 0) & ~np.isin(pair, barred)
        allowed &= (
            catalogue.parties.may_license[party] & catalogue.parties.may_license[today[party]]
        )
        columns = {"pair": pair, "act": act, "patent": patent, "weight": weight, "deal": deal}
        return {name: values[allowed] for name, values in columns.items()}

    def _candidates(self, evidence: dict[str, np.ndarray]) -> pa.Table:
        """Each with how many similar patents it has dealt in, and its weightiest act."""
        deals = self._catalogue.deals
        order = np.lexsort([-evidence["weight"], evidence["pair"]])
        pair, act, patent, weight, deal = (values[order] for values in evidence.values())
        # A deal that was recorded twice, or several citations of one patent, are one act.
        group = np.cumsum(run_starts(pair)) - 1
        once = np.zeros(len(pair), bool)
        once[np.unique((group * len(ACTS) + act) * PAIR + patent, return_index=True)[1]] = True
        first = np.flatnonzero(run_starts(pair))
        strength = np.bincount(group, weight * (once | (deal < 0)), len(first))
        counts = np.bincount((group * len(ACTS) + act)[once], minlength=len(first) * len(ACTS))

        query, party = np.divmod(pair[first], PAIR)
        best = np.lexsort([-strength, query])
        rank = places_in_group(query[best])
        best, rank = best[rank < CANDIDATES], rank[rank < CANDIDATES]
        example = pa.array(deal[first[best]], mask=deal[first[best]] < 0)
        return pa.table(
            {
                "query": query[best],
                "rank": rank + 1,
                "candidate": self._names(party[best]),
                "strength": strength[best].astype(float),
                **dict(zip(ACTS, counts.reshape(-1, len(ACTS))[best].T.copy(), strict=True)),
                "example_act": pa.array(ACTS).take(act[first[best]]),
                "example_id": self._numbers(patent[first[best]]),
                "example_executed_on": self._executed_on.take(example),
                "example_record_id": deals.record_id.take(example),
            }
        )

    def _numbers(self, patents: np.ndarray) -> pa.Array:
        return patents_of_keys(self._catalogue.register.keys[patents])[0]

    def _names(self, parties: np.ndarray) -> pa.Array:
        return self._catalogue.parties.names.take(pa.array(parties, mask=parties < 0))

"""Comparables and candidate licensees, from the deals on the most similar patents."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from patent_spark.answers.candidates import ACTS, PAIR, Evidence, rank_candidates
from patent_spark.catalogue.columns import FEATURISER_FILE
from patent_spark.catalogue.neighbours import Neighbours, unit_vectors
from patent_spark.catalogue.reader import Catalogue, KeyedRows
from patent_spark.licensing.features.featuriser import Featuriser
from patent_spark.platform.arrays import list_items
from patent_spark.platform.ragged import places_in_group
from patent_spark.records.arrays import run_starts, to_mask
from patent_spark.records.numbers import patents_of_keys
from patent_spark.records.parties import party_keys

COMPARABLES = 5
NEAREST = {"comparable": 10, "traded": 100}  # the patents whose deals count, from each index
NEAREST_CITED = 10  # and those whose citers count
# A deal counts the square of the cosine. A patent's citers share this much of that between them.
CITING_WEIGHT = 0.25
OWN_CITING_WEIGHT = 1.0
DEAL = ("party", "kind", "is_event", "executed_on", "record_id")
TRADES = pa.array(["commercial_license", "sale"])  # the kinds of the first two `ACTS`
Similar = tuple[np.ndarray, np.ndarray, np.ndarray]  # query, patent and cosine, nearest first


@dataclass(frozen=True)
class Queries:
    """Patents or inventions to answer for."""

    vectors: np.ndarray  # (queries, width)
    patent: np.ndarray  # each one's key, or -1 for an invention
    owners: tuple[np.ndarray, np.ndarray]  # pairs of a query and a party's key


class Market:
    """The deals of one event's part of the catalogue."""

    def __init__(self, catalogue: Catalogue, part: str) -> None:
        self._catalogue, self._part, folder = catalogue, part, catalogue.folder / part
        self.featuriser = Featuriser.load(folder / FEATURISER_FILE)
        self._indexes = {name: Neighbours.load(folder / f"{name}.faiss") for name in NEAREST}

    def queries(self, patents: np.ndarray, faces: pa.Table | None = None) -> Queries:
        """What `answer` needs to know of these patents. `faces` are their rows, if at hand."""
        found, rows = self._catalogue.fetch(f"{self._part}.vectors", ["text"], patents).of(patents)
        vectors = np.zeros((len(patents), self.featuriser.shape.text), np.float32)
        vectors[found] = unit_vectors(rows["text"], self.featuriser)
        faces = self.faces(patents, ["assignees"], ["owners"]) if faces is None else faces
        (first, names), (today, keys) = list_items(faces["assignees"]), list_items(faces["owners"])
        return Queries(vectors, patents, (np.r_[first, today], np.r_[party_keys(names), keys]))

    def faces(self, patents: np.ndarray, printed: Sequence[str], ranked: Sequence[str]) -> pa.Table:
        """A row a patent, with some columns of the table `patents` and some of `ranking`."""
        tables = (("records.patents", printed), (f"{self._part}.ranking", ranked))
        parts = (self._catalogue.fetch(*table, patents).first_of(patents) for table in tables)
        return pa.table([column for part in parts for column in part.columns], [*printed, *ranked])

    def answer(self, queries: Queries) -> dict[str, pa.Table]:
        """The `comparables` and the `candidates`, each in order of `query` and `rank`."""
        comparable, traded = (
            self._indexes[name].nearest(queries.vectors, queries.patent, count)
            for name, count in NEAREST.items()
        )
        comparable, similar = _nearest(comparable, COMPARABLES), _merged(comparable, traded)
        cited, fetch = _nearest(similar, NEAREST_CITED), self._catalogue.fetch
        deals = fetch(f"{self._part}.deals", DEAL, np.r_[similar[1], queries.patent])
        shown = np.r_[comparable[1], cited[1], queries.patent]
        faces = fetch("records.patents", ["title", "citers"], shown)
        evidence = Evidence.joined(self._dealt(similar, deals), self._cited(cited, queries, faces))
        insiders = self._insiders(queries, deals)
        return {
            "comparables": self._comparables(comparable, deals, faces),
            "candidates": rank_candidates(evidence, insiders, self._catalogue.parties, deals.table),
        }

    def _comparables(self, similar: Similar, deals: KeyedRows, faces: KeyedRows) -> pa.Table:
        """Each with its first deal that is the scored event."""
        (query, patent, cosine), parties = similar, self._catalogue.parties
        of, rows = deals.of(patent)
        is_event = to_mask(rows["is_event"])
        first = rows.filter(is_event).filter(run_starts(of[is_event]))
        return pa.table(
            {
                "query": query,
                "rank": places_in_group(query) + 1,
                "comparable_id": patents_of_keys(patent)[0],
                "title": faces.first_of(patent)["title"],
                "similarity": cosine,
                "counterparty": parties.named(parties.rows_of(first["party"])),
                "executed_on": first["executed_on"],
                "record_id": first["record_id"],
            }
        )

    def _dealt(self, similar: Similar, deals: KeyedRows) -> Evidence:
        """The licences and sales of the similar patents."""
        query, patent, cosine = similar
        acts = pc.index_in(deals.table["kind"], TRADES).fill_null(-1).to_numpy()
        party = self._catalogue.parties.rows_of(deals.table["party"])
        of, deal = deals.rows_of(patent)
        of, deal = of[acts[deal] >= 0], deal[acts[deal] >= 0]
        return Evidence(query[of], party[deal], acts[deal], patent[of], cosine[of] ** 2, deal)

    def _cited(self, similar: Similar, queries: Queries, faces: KeyedRows) -> Evidence:
        """The citations of the similar patents, and of the patents that were asked about."""
        known = np.flatnonzero(queries.patent >= 0)
        query, patent = np.r_[similar[0], known], np.r_[similar[1], queries.patent[known]]
        weight = np.r_[CITING_WEIGHT * similar[2] ** 2, np.full(len(known), OWN_CITING_WEIGHT)]
        of, citers = list_items(faces.first_of(patent)["citers"])
        party, share = self._catalogue.parties.rows_of(citers), weight[of] / np.bincount(of)[of]
        act, no_deal = np.full(len(of), ACTS.index("cited")), np.full(len(of), -1)
        return Evidence(query[of], party, act, patent[of], share, no_deal)

    def _insiders(self, queries: Queries, deals: KeyedRows) -> tuple[np.ndarray, np.ndarray]:
        """Pairs of a query and a party that owns it, or has already bought or licensed it."""
        of, rows = deals.of(queries.patent)
        whose, owners = queries.owners
        keys = pa.array(np.r_[owners, rows["party"].fill_null(-1).to_numpy()])
        return np.r_[whose, of], self._catalogue.parties.rows_of(keys)


def _merged(*found: Similar) -> Similar:
    """A patent that both indexes found counts once."""
    query, patent, cosine = map(np.concatenate, zip(*found, strict=True))
    distinct = np.unique(query * PAIR + patent, return_index=True)[1]
    order = distinct[np.lexsort([-cosine[distinct], query[distinct]])]
    return query[order], patent[order], cosine[order]


def _nearest(similar: Similar, count: int) -> Similar:
    query, patent, cosine = similar
    kept = places_in_group(query) < count
    return query[kept], patent[kept], cosine[kept]

"""Writes a catalogue. Long texts and vectors only pass through, a few thousand rows at a time."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from patent_spark.answers.building.deals import all_deals, indexed_patents
from patent_spark.answers.building.parties import all_parties
from patent_spark.answers.catalogue import SHELVES, STATUSES, Deals, Listing, Parties
from patent_spark.answers.neighbours import Neighbours, unit_vectors
from patent_spark.answers.word_index import write_word_index
from patent_spark.licensing.features.featuriser import Featuriser
from patent_spark.licensing.history.store import History
from patent_spark.licensing.horizons import PROBABILITY_COLUMNS
from patent_spark.licensing.labels.register import Register, read_register
from patent_spark.platform.arrays import first_items, list_items, positions_in, whole, with_columns
from patent_spark.platform.console import step
from patent_spark.platform.mapped import save_arrays
from patent_spark.platform.ragged import Ragged
from patent_spark.platform.shelf import new_shelf
from patent_spark.platform.workspace import Workspace
from patent_spark.records.numbers import SERIES_SIZE
from patent_spark.records.parties import NO_PARTY, party_keys
from patent_spark.records.schemas import NUMBERS
from patent_spark.settings.sections import LabelSettings

TEXTS_AT_ONCE = 100_000
TRIALS = 500  # patents on which each index of neighbours is tried


class Cataloguer:
    """Fills `folder` from the workspace's tables as they are now."""

    def __init__(self, workspace: Workspace, history: History, folder: Path) -> None:
        self._workspace, self._history, self._folder = workspace, history, folder
        self._register: Register = read_register(workspace.table("patents"))
        self._count = len(self._register.keys)

    def write(self, featuriser: Featuriser, label: LabelSettings, as_of: str) -> None:
        with step("Cataloguing parties and deals"):
            parties = all_parties(self._workspace, self._history)
            deals = all_deals(self._workspace, label, as_of, self._register, parties)
            self._save(register=self._register, parties=parties, deals=deals, citing=self._citing())
            self._save(deals_of=Ragged.of(deals.patent, np.arange(len(deals.patent)), self._count))
        with step("Cataloguing patents and their neighbours"), ThreadPoolExecutor(1) as pool:
            beside = [
                pool.submit(self._write_neighbours, deals, featuriser),
                pool.submit(self._write_records),
            ]
            self._write_lookups(self._listing(parties, deals), parties)
            for work in beside:
                work.result()

    def _save(self, **parts: Any) -> None:
        for name, arrays in parts.items():
            save_arrays(arrays, self._folder / name)

    def _shelved(
        self, shelf: str, source: str, *more: str
    ) -> Iterator[tuple[np.ndarray, pa.Table]]:
        """Put a table's rows on a shelf, and yield them with their patents on the way."""
        table, columns = self._workspace.table(source), SHELVES[shelf]
        stored = ", ".join(name for name in table.column_names() if name in (*columns, *more))
        with new_shelf(self._folder / shelf, pa.schema(columns), self._count) as writer:
            for rows in table.stream(f"SELECT {stored} FROM t"):
                patents = self._register.find(rows)[0]
                writer.add(patents, with_columns(rows, columns))
                known = patents >= 0
                yield (patents, rows) if known.all() else (patents[known], rows.filter(known))

    def _write_records(self) -> None:
        for _ in self._shelved("conveyances", "conveyances", *NUMBERS):
            pass

    def _citing(self) -> Ragged:
        """Utility patents come first in the register, so the history numbers them alike."""
        history = self._history
        cited = np.repeat(
            np.arange(len(history.keys), dtype=np.int32), np.diff(history.citing_starts)
        )
        granted = history.milestones[history.citing_rows, 0] <= history.until
        return Ragged.of(cited[granted], history.citing_rows[granted], self._count)

    def _listing(self, parties: Parties, deals: Deals) -> Listing:
        history, count = self._history, self._count
        chances = np.full((count, len(PROBABILITY_COLUMNS)), np.nan)
        for patents, rows in self._shelved("reasons", "scores", "patent_id", *PROBABILITY_COLUMNS):
            chances[patents] = np.column_stack([rows[name] for name in PROBABILITY_COLUMNS])
        scored, had_event = ~np.isnan(chances[:, 1]), np.zeros(count, bool)
        had_event[deals.patent[deals.is_event]] = True
        cases = [scored, self._register.keys >= SERIES_SIZE, had_event]

        titles, subclasses, first_owner = self._faces(parties)
        names = np.array(sorted({"", *pc.unique(subclasses).to_pylist()}))
        subclass = pc.index_in(subclasses, pa.array(names)).to_numpy()
        sums = [np.bincount(subclass[scored], c, len(names)) for c in (None, *chances[scored].T)]
        owner = first_owner.copy()
        today = history.owners_on(
            np.arange(len(history.keys)), np.full(len(history.keys), history.until)
        )
        owner[: len(today)] = np.where(today == NO_PARTY, -1, positions_in(parties.keys, today))
        return Listing(
            titles,
            np.select(cases, range(len(cases)), STATUSES.index("expired")).astype(np.int8),
            chances,
            np.sort(chances[scored, 1]),
            np.argsort(-chances[:, 1], kind="stable").astype(np.int32),
            first_owner,
            owner,
            subclass,
            names,
            np.column_stack(sums[1:]) / np.where(sums[0], sums[0], np.nan)[:, None],
        )

    def _faces(self, parties: Parties) -> tuple[pa.Array, pa.Array, np.ndarray]:
        """Each patent's title, subclass and first assignee."""
        parts, pairs = [], []
        for patents, rows in self._shelved("faces", "patents", "patent_id", "title"):
            subclass = pc.fill_null(pc.utf8_slice_codeunits(first_items(rows["cpc"]), 0, 4), "")
            title = rows["title"].cast(pa.large_string())
            parts.append(pa.table({"patent": patents, "title": title, "subclass": subclass}))
            of, names = list_items(rows["assignees"])
            pairs.append([patents[of], positions_in(parties.keys, party_keys(names))])
        patent, party = np.concatenate(pairs, axis=1)
        self._save(assignees_of=Ragged.of(patent, party, self._count))
        first_owner = np.full(self._count, -1, np.int32)
        first_owner[patent[::-1]] = party[::-1]
        faces = pa.concat_tables(parts).sort_by("patent")
        return whole(faces["title"]), whole(faces["subclass"]), first_owner

    def _write_lookups(self, listing: Listing, parties: Parties) -> None:
        best, places = listing.best_first, np.arange(self._count)
        of_owner = Ragged.of(listing.owner[best], places, len(parties.keys))
        of_subclass = Ragged.of(listing.subclass[best], places, len(listing.subclasses))
        self._save(listing=listing, of_owner=of_owner, of_subclass=of_subclass)
        held = np.diff(of_owner.starts)
        by_size = np.argsort(-held, kind="stable")[: np.count_nonzero(held)]
        np.save(self._folder / "owners_by_size.npy", by_size)
        titles, owners = _numbered(listing.titles, best), _numbered(parties.names, by_size)
        write_word_index(self._folder / "words.sqlite", titles=titles, owners=owners)

    def _write_neighbours(self, deals: Deals, featuriser: Featuriser) -> None:
        featuriser.save(self._folder / "featuriser.json")
        everyone = np.arange(self._count)
        members = {name: np.isin(everyone, own) for name, own in indexed_patents(deals).items()}
        is_trial = everyone % max(1, self._count // TRIALS) == 0
        kept = np.any([*members.values(), is_trial], axis=0)
        patents, vectors = [], []
        for found, rows in self._shelved("vectors", "features", "patent_id"):
            patents.append(found[kept[found]])
            vectors.append(
                unit_vectors(rows["text"].filter(kept[found]), featuriser).astype(np.float16)
            )
        patent, vector = np.concatenate(patents), np.concatenate(vectors)
        trials = vector[is_trial[patent]]
        for name, member in members.items():
            index = Neighbours.build(patent[member[patent]], vector[member[patent]], trials)
            index.save(self._folder / f"{name}.faiss")


def _numbered(texts: pa.Array, order: np.ndarray) -> Iterator[tuple[int, str | None]]:
    for start in range(0, len(order), TEXTS_AT_ONCE):
        yield from enumerate(texts.take(order[start : start + TEXTS_AT_ONCE]).to_pylist(), start)

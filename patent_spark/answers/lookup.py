"""Finds patents by the words of a title, by owner and by class, the best scores first."""

import re
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from patent_spark.answers.catalogue import Catalogue
from patent_spark.licensing.horizons import PROBABILITY_COLUMNS
from patent_spark.platform.arrays import positions_in
from patent_spark.records.arrays import flags
from patent_spark.records.parties import party_keys

MAX_WORDS = 12
Order = Literal["p_1y", "p_3y", "p_5y", "grant_date", "patent_id"]


def write_word_index(path: Path, **texts: Iterable[tuple[int, str | None]]) -> None:
    """A full-text table for each keyword, of texts under ascending numbers."""
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("PRAGMA journal_mode = OFF")
        for name, rows in texts.items():
            options = "content='', detail=none, columnsize=0, tokenize='porter unicode61'"
            database.execute(f"CREATE VIRTUAL TABLE {name} USING fts5(words, {options})")
            database.executemany(f"INSERT INTO {name} (rowid, words) VALUES (?, ?)", rows)


@dataclass(frozen=True)
class Selection:
    """Which patents. What is left out does not narrow it."""

    owner: str | None = None  # today's, in any spelling of the name
    cpc: str | None = None  # a section, class or subclass of the first CPC code
    granted_from: int | None = None  # years, both inclusive
    granted_until: int | None = None
    words: str | None = None  # in the title
    min_percentile: float | None = None
    scored_only: bool = False


class Lookup:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        uri = f"{(catalogue.folder / 'words.sqlite').as_uri()}?immutable=1"
        self._words = sqlite3.connect(uri, uri=True, check_same_thread=False)
        self._by_size = np.load(catalogue.folder / "owners_by_size.npy")

    def titled(self, words: str, count: int) -> np.ndarray:
        """The best patents with all these words in their title."""
        return np.asarray(self._catalogue.listing.best_first[self._matches("titles", words, count)])

    def owners(self, words: str, count: int) -> np.ndarray:
        """The largest owners with all these words in their name, after the one of that name."""
        named, more = self.party(words), self._by_size[self._matches("owners", words, count)]
        holds = named >= 0 and np.diff(self._catalogue.of_owner.starts[named : named + 2])[0] > 0
        return np.array(list(dict.fromkeys([named] * bool(holds) + more.tolist()))[:count], int)

    def party(self, name: str) -> int:
        """The party of this name, or -1."""
        return int(positions_in(self._catalogue.parties.keys, party_keys(pa.array([name])))[0])

    def select(self, selection: Selection, among: np.ndarray | None = None) -> np.ndarray:
        """The patents of a selection, the best first; or those of `among`, in its order."""
        catalogue, listing = self._catalogue, self._catalogue.listing
        prefix = re.sub(r"\s", "", selection.cpc or "").upper()[:4]
        low, high = np.searchsorted(listing.subclasses, [prefix, f"{prefix}\U0010ffff"])
        party = self.party(selection.owner) if selection.owner else None
        if among is not None:
            patents = (
                among if party is None else among[(listing.owner[among] == party) & (party >= 0)]
            )
        elif party is not None:
            patents = listing.best_first[catalogue.of_owner.take(np.array([party]))[1]]
        elif prefix:
            starts = catalogue.of_subclass.starts
            places = catalogue.of_subclass.items[starts[low] : starts[high]]
            patents, prefix = listing.best_first[np.sort(places) if high - low > 1 else places], ""
        else:
            patents = listing.best_first
        if prefix:
            patents = patents[
                (listing.subclass[patents] >= low) & (listing.subclass[patents] < high)
            ]
        return self._narrowed(patents, selection)

    def ordered(self, patents: np.ndarray, by: Order, descending: bool) -> np.ndarray:
        """Patents with no score come last, either way."""
        catalogue = self._catalogue
        if by in PROBABILITY_COLUMNS:
            values = catalogue.listing.chances[patents, PROBABILITY_COLUMNS.index(by)]
        else:
            values = catalogue.register.granted[patents] if by == "grant_date" else patents
        return patents[np.argsort(-values if descending else values, kind="stable")]

    def _narrowed(self, patents: np.ndarray, selection: Selection) -> np.ndarray:
        listing, granted = self._catalogue.listing, self._catalogue.register.granted
        if selection.granted_from:
            patents = patents[granted[patents] >= _first_day(selection.granted_from)]
        if selection.granted_until:
            patents = patents[granted[patents] < _first_day(selection.granted_until + 1)]
        if selection.scored_only or selection.min_percentile:
            place = int(len(listing.ascending) * (selection.min_percentile or 0) / 100)
            least = listing.ascending[place] if place < len(listing.ascending) else np.inf
            patents = patents[listing.chances[patents, 1] >= least]
        if words := (selection.words or "").lower().split()[:MAX_WORDS]:
            titles = pc.utf8_lower(listing.titles.take(patents))
            patents = patents[np.all([flags(pc.match_substring(titles, w)) for w in words], axis=0)]
        return patents

    def _matches(self, table: str, text: str, count: int) -> list[int]:
        """Each word is quoted, so none of it is read as a query's syntax."""
        query = " ".join(f'"{word}"' for word in re.findall(r"[^\W_]+", text)[:MAX_WORDS])
        sql = f"SELECT rowid FROM {table} WHERE {table} MATCH ? ORDER BY rowid LIMIT ?"
        return [row for (row,) in self._words.execute(sql, (query, count))] if query else []


def _first_day(year: int) -> int:
    return (date(min(max(year, 1), 9999), 1, 1) - date(1970, 1, 1)).days

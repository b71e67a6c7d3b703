"""Finds patents by the words of a title, by owner and by class, the best scores first."""

import math
import re
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Literal, get_args

import numpy as np
import pyarrow as pa

from patent_spark.answers.catalogue import Catalogue
from patent_spark.licensing.horizons import PROBABILITY_COLUMNS
from patent_spark.platform.arrays import day_number, percentiles, positions_in
from patent_spark.records.parties import party_keys

MAX_WORDS = 12
COMMON_FROM = 10_000  # titles that have a word
KEPT_WORDS = 128  # common ones whose titles are remembered, at one bit a patent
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


@dataclass(frozen=True)
class Columns:
    """What is filtered and sorted by, for some patents, so that no scan jumps about in memory."""

    places: np.ndarray  # in `best_first`
    subclass: np.ndarray
    values: dict[str, np.ndarray]  # for each `Order`, in single precision

    def part(self, start: int, stop: int) -> "Columns":
        values = {name: column[start:stop] for name, column in self.values.items()}
        return Columns(self.places[start:stop], self.subclass[start:stop], values)


@dataclass(frozen=True)
class Chosen:
    """The patents of a selection, in no order."""

    catalogue: Catalogue
    columns: Columns
    kept: np.ndarray

    def __len__(self) -> int:
        return int(np.count_nonzero(self.kept))

    def scores(self) -> np.ndarray:
        """The `p_3y` of those that have one."""
        scores = self.columns.values["p_3y"]
        return np.asarray(scores[self.kept & ~np.isnan(scores)])

    def first(self, count: int, by: Order = "p_3y", descending: bool = True) -> np.ndarray:
        """Patents with no score come last, either way. Among equals the best comes first."""
        catalogue, places = self.catalogue, self.columns.places
        patents = catalogue.listing.best_first[
            np.sort(places[self._leading(count, by, descending)])
        ]
        values = _values(catalogue, patents, by)
        return np.asarray(
            patents[np.argsort(-values if descending else values, kind="stable")[:count]]
        )

    def _leading(self, count: int, by: Order, descending: bool) -> np.ndarray:
        """The first `count` and few others, by a bound from a sample: millions are not sorted."""
        values, stride = self.columns.values[by], 1 + math.isqrt(len(self.kept)) // 8
        sample = values[::stride][self.kept[::stride]]
        bounds = np.sort(sample[~np.isnan(sample)])[:: -1 if descending else 1]
        place = count // stride + 4
        while place < len(bounds):
            leading = values >= bounds[place] if descending else values <= bounds[place]
            leading &= self.kept
            if np.count_nonzero(leading) >= count:
                return np.asarray(leading)
            place *= 2
        return self.kept


class Lookup:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        uri = f"{(catalogue.folder / 'words.sqlite').as_uri()}?immutable=1"
        # A connection does one thing at a time, and a search should not wait for a long scan.
        self._searches, self._scans = (
            sqlite3.connect(uri, uri=True, check_same_thread=False) for _ in range(2)
        )
        self._by_size = np.load(catalogue.folder / "owners_by_size.npy")
        self._common_words: dict[str, np.ndarray] = {}

    def prepare(self) -> None:
        """Do now what the first selections would wait for."""
        _ = self._by_owner, self._by_subclass, self._subclass_rows

    def titled(self, words: str, count: int) -> np.ndarray:
        """The best patents with all these words in their title."""
        return np.asarray(self._catalogue.listing.best_first[self._matches("titles", words, count)])

    def unscanned(self, words: str) -> list[str]:
        """Those of the words that are so common that `select` would wait long for their `scan`."""
        sql = f"SELECT 1 FROM titles WHERE titles MATCH ? LIMIT 1 OFFSET {COMMON_FROM}"
        new = (word for word in quoted_words(words.lower()) if word not in self._common_words)
        return [word for word in new if self._searches.execute(sql, (word,)).fetchall()]

    def scan(self, word: str) -> None:
        """Remember which titles have one of the `unscanned` words. It can run in a thread."""
        bits = np.packbits(self._titles_with(word, self._scans))
        newest = list(self._common_words.items())[1 - KEPT_WORDS :]
        self._common_words = dict([*newest, (word, bits)])

    def owners(self, words: str, count: int) -> np.ndarray:
        """The largest owners with all these words in their name, after the one of that name."""
        named, more = self.party(words), self._by_size[self._matches("owners", words, count)]
        holds = named >= 0 and self.held(np.array([named]))[0] > 0
        return np.array(list(dict.fromkeys([named] * bool(holds) + more.tolist()))[:count], int)

    def party(self, name: str) -> int:
        """The party of this name, or -1."""
        return int(positions_in(self._catalogue.parties.keys, party_keys(pa.array([name])))[0])

    def held(self, parties: np.ndarray) -> np.ndarray:
        """How many patents each party owns today."""
        starts = self._catalogue.of_owner.starts
        return np.asarray(starts[parties + 1] - starts[parties])

    def largest_owners(self, count: int) -> np.ndarray:
        return np.asarray(self._by_size[:count])

    def select(self, selection: Selection, among: np.ndarray | None = None) -> Chosen:
        """The patents of a selection; with `among`, only those that are among these."""
        catalogue, listing = self._catalogue, self._catalogue.listing
        prefix = re.sub(r"\s", "", selection.cpc or "").upper()[:4]
        low, high = np.searchsorted(listing.subclasses, [prefix, f"{prefix}\U0010ffff"]).tolist()
        party = self.party(selection.owner) if selection.owner else None
        rows: slice | None = None
        if party == -1:
            columns = self._by_owner.part(0, 0)
        elif among is not None:
            among = among if party is None else among[listing.owner[among] == party]
            columns = self._columns(np.unique(self._places[among]))
        elif party is not None:
            columns = self._by_owner.part(*catalogue.of_owner.starts[[party, party + 1]])
        else:
            rows = slice(*catalogue.of_subclass.starts[[low, high]])
            columns = self._by_subclass.part(rows.start, rows.stop)
        kept = np.ones(len(columns.places), bool)
        if prefix and not rows:
            kept &= (columns.subclass >= low) & (columns.subclass < high)
        if selection.granted_from:
            kept &= columns.values["grant_date"] >= _first_day(selection.granted_from)
        if selection.granted_until:
            kept &= columns.values["grant_date"] < _first_day(selection.granted_until + 1)
        if selection.min_percentile:
            kept &= columns.places < self._reaching(selection.min_percentile)
        for word in quoted_words((selection.words or "").lower()):
            bits = self._common_words.get(word)
            found = self._titles_with(word, self._searches) if bits is None else np.unpackbits(bits)
            kept &= found.view(bool)[rows or self._subclass_rows[columns.places]]
        return Chosen(catalogue, columns, kept)

    @cached_property
    def _by_owner(self) -> Columns:
        return self._columns(self._catalogue.of_owner.items)

    @cached_property
    def _by_subclass(self) -> Columns:
        return self._columns(self._catalogue.of_subclass.items)

    @cached_property
    def _places(self) -> np.ndarray:
        """Each patent's place in `best_first`."""
        return _inverse(self._catalogue.listing.best_first)

    @cached_property
    def _subclass_rows(self) -> np.ndarray:
        """The row of `_by_subclass` for each place in `best_first`."""
        return _inverse(self._catalogue.of_subclass.items)

    def _titles_with(self, word: str, index: sqlite3.Connection) -> np.ndarray:
        """For each row of `_by_subclass`. One text comes back, and not a Python object a title."""
        sql = "SELECT group_concat(rowid) FROM titles WHERE titles MATCH ?"
        found = np.zeros(len(self._subclass_rows), bool)
        if places := index.execute(sql, (word,)).fetchall()[0][0]:
            found[self._subclass_rows[np.fromstring(places, np.int64, sep=",")]] = True
        return found

    def _columns(self, places: np.ndarray) -> Columns:
        catalogue = self._catalogue
        patents = catalogue.listing.best_first[places]
        values = {by: _values(catalogue, patents, by).astype(np.float32) for by in get_args(Order)}
        return Columns(places, catalogue.listing.subclass[patents].astype(np.int16), values)

    def _reaching(self, percentile: float) -> int:
        """How many patents are at or above it."""
        ascending = self._catalogue.listing.ascending
        least = ascending[int(len(ascending) * percentile / 100) :][:1]
        if not len(least):
            return 0
        reached = percentiles(ascending, least)[0] >= percentile
        return len(ascending) - int(
            np.searchsorted(ascending, least[0], "left" if reached else "right")
        )

    def _matches(self, table: str, text: str, count: int) -> list[int]:
        query = " ".join(quoted_words(text))
        sql = f"SELECT rowid FROM {table} WHERE {table} MATCH ? ORDER BY rowid LIMIT ?"
        return [row for (row,) in self._searches.execute(sql, (query, count))] if query else []


def _values(catalogue: Catalogue, patents: np.ndarray, by: Order) -> np.ndarray:
    if by in PROBABILITY_COLUMNS:
        return np.asarray(catalogue.listing.chances[patents, PROBABILITY_COLUMNS.index(by)])
    return np.asarray(catalogue.register.granted[patents]) if by == "grant_date" else patents


def _inverse(order: np.ndarray) -> np.ndarray:
    places = np.empty_like(order)
    places[order] = np.arange(len(order), dtype=order.dtype)
    return places


def quoted_words(text: str) -> list[str]:
    """Its words, each quoted so that none of it is read as a query's syntax."""
    return [f'"{word}"' for word in re.findall(r"[^\W_]+", text)[:MAX_WORDS]]


def _first_day(year: int) -> int:
    return day_number(date(min(max(year, 1), 9999), 1, 1))

"""Finds patents by the words of a title, by owner and by class, the best scores first."""

import re
from datetime import date
from functools import cached_property
from typing import get_args

import numpy as np
import pyarrow as pa

from patent_spark.answers.catalogue import Catalogue
from patent_spark.answers.selection import Chosen, Columns, Order, Selection, order_values
from patent_spark.answers.word_index import WordIndex, quoted_words
from patent_spark.platform.arrays import day_number, percentiles, positions_in
from patent_spark.records.parties import party_keys

COMMON_FROM = 10_000  # titles that have a word
KEPT_WORDS = 128  # common ones whose titles are remembered, at one bit a patent


class Lookup:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        # Two, so that a search does not wait for a long scan.
        self._searches, self._scans = (
            WordIndex(catalogue.folder / "words.sqlite") for _ in range(2)
        )
        self._by_size = np.load(catalogue.folder / "owners_by_size.npy")
        self._common_words: dict[str, np.ndarray] = {}

    def prepare(self) -> None:
        """Do now what the first selections would wait for."""
        _ = self._by_owner, self._by_subclass, self._subclass_rows

    def titled(self, words: str, count: int) -> np.ndarray:
        """The best patents with all these words in their title."""
        places = self._searches.first("titles", words, count)
        return np.asarray(self._catalogue.listing.best_first[places])

    def unscanned(self, words: str) -> list[str]:
        """Those of the words that are so common that `select` would wait long for their `scan`."""
        new = (word for word in quoted_words(words.lower()) if word not in self._common_words)
        return [word for word in new if self._searches.has_more_than("titles", word, COMMON_FROM)]

    def scan(self, word: str) -> None:
        """Remember which titles have one of the `unscanned` words. It can run in a thread."""
        bits = np.packbits(self._titles_with(word, self._scans))
        newest = list(self._common_words.items())[1 - KEPT_WORDS :]
        self._common_words = dict([*newest, (word, bits)])

    def owners(self, words: str, count: int) -> np.ndarray:
        """The largest owners with all these words in their name, after the one of that name."""
        named, more = self.party(words), self._by_size[self._searches.first("owners", words, count)]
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

    def _titles_with(self, word: str, index: WordIndex) -> np.ndarray:
        """For each row of `_by_subclass`."""
        found = np.zeros(len(self._subclass_rows), bool)
        found[self._subclass_rows[index.every("titles", word)]] = True
        return found

    def _columns(self, places: np.ndarray) -> Columns:
        catalogue = self._catalogue
        patents = catalogue.listing.best_first[places]
        values = {
            by: order_values(catalogue, patents, by).astype(np.float32) for by in get_args(Order)
        }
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


def _inverse(order: np.ndarray) -> np.ndarray:
    places = np.empty_like(order)
    places[order] = np.arange(len(order), dtype=order.dtype)
    return places


def _first_day(year: int) -> int:
    return day_number(date(min(max(year, 1), 9999), 1, 1))

"""Lists of patents and owners: by filter, by the words of a title, and by name."""

from dataclasses import replace
from typing import Any

import numpy as np

from patent_spark.answers.selection import Order, Selection, order_by
from patent_spark.catalogue.reader import Catalogue
from patent_spark.catalogue.search_terms import has_words, search_terms

Row = dict[str, Any]
BEST_PERCENTILE = 97
OWNERS = 'SELECT name, patents AS "count" FROM records.parties WHERE patents > 0'


class PatentSearch:
    """A patent is given by its key. An owner is a `name` with the `count` of its patents today."""

    def __init__(self, catalogue: Catalogue, part: str) -> None:
        self._catalogue, self._ranking = catalogue, f"{part}.ranking"

    def first(
        self, selection: Selection, count: int, by: Order = "p_3y", descending: bool = True
    ) -> np.ndarray:
        if selection.words and (by, descending) == ("p_3y", True) and not selection.min_percentile:
            # Most words fill a page from the best patents alone, which spares a scan of the rest.
            best = self.first(replace(selection, min_percentile=BEST_PERCENTILE), count)
            if len(best) == count:
                return best
        return self._select(
            "key", selection, f"ORDER BY {order_by(by, descending)} LIMIT {count:d}"
        )

    def count(self, selection: Selection) -> int:
        return int(self._select("count(*)", selection)[0])

    def scores(self, selection: Selection) -> np.ndarray:
        """The `p_3y` of those that have one."""
        return self._select("p_3y", selection, "AND p_3y IS NOT NULL")

    def titled(self, words: str, count: int) -> np.ndarray:
        """The best patents with all these words in their title."""
        return self.first(Selection(words=words), count if search_terms(words) else 0)

    def owners(self, words: str, count: int) -> list[Row]:
        """The largest owners with all these words in their name, after the one of that name."""
        more = self._owners(has_words("records.party_terms", words) or "false", count)
        named = self._named(words)
        return (named + [owner for owner in more if owner not in named])[:count]

    def similar_owners(self, name: str | None, count: int) -> list[Row]:
        """Whom the user may have meant, if no one of this name owns anything."""
        return self.owners(name, count) if name and not self._named(name) else []

    def largest_owners(self, count: int) -> list[Row]:
        return self._owners("true", count)

    def _select(self, column: str, selection: Selection, rest: str = "") -> np.ndarray:
        """From the copy of the ranking in which the selected patents lie closest together."""
        copy = "_by_owner" if selection.owner else "_by_subclass" if selection.cpc else ""
        where, values = selection.where(self._catalogue.parties)
        sql = f"SELECT {column} FROM {self._ranking}{copy} WHERE {where} {rest}"
        return self._catalogue.column(sql, *values)

    def _named(self, name: str) -> list[Row]:
        return self._owners(f"key = {self._catalogue.parties.party_named(name):d}", 1)

    def _owners(self, condition: str, count: int) -> list[Row]:
        sql = f"{OWNERS} AND {condition} ORDER BY patents DESC, key LIMIT {count:d}"
        return list(self._catalogue.query(sql).to_pylist())

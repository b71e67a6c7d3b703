"""What narrows a list of patents, and the order that it comes in, as SQL."""

import re
from dataclasses import dataclass
from datetime import date
from typing import Any, Literal

import numpy as np

from patent_spark.catalogue.party_directory import PartyDirectory
from patent_spark.catalogue.reader import key_among
from patent_spark.catalogue.search_terms import has_words

Order = Literal["p_1y", "p_3y", "p_5y", "grant_date", "patent_id"]
BEST_FIRST = "p_3y DESC NULLS LAST, key"


@dataclass(frozen=True)
class Selection:
    """Which patents. What is left out does not narrow it."""

    owner: str | None = None  # one of today's, by any spelling or former name
    cpc: str | None = None  # a section, class or subclass of the first CPC code
    granted_from: int | None = None  # years, both inclusive
    granted_until: int | None = None
    words: str | None = None  # in the title
    min_percentile: float | None = None
    among: np.ndarray | None = None  # patents' keys

    def where(self, parties: PartyDirectory) -> tuple[str, list[Any]]:
        """A condition on an event's table `ranking`, and the values for its `?`s."""
        prefix = re.sub(r"\s", "", self.cpc or "").upper()[:4]
        tests = {
            "owner = ?": self.owner and parties.party_named(self.owner),
            "starts_with(subclass, ?)": prefix,
            "grant_date >= ?": self.granted_from and date(self.granted_from, 1, 1),
            "grant_date <= ?": self.granted_until and date(self.granted_until, 12, 31),
            "percentile >= ?": self.min_percentile or None,
        }
        given = {test: value for test, value in tests.items() if value not in (None, "")}
        conditions = [*given, has_words("records.title_terms", self.words or "") or "true"]
        if self.among is not None:
            conditions.append(key_among(self.among))
        return " AND ".join(conditions), list(given.values())


def order_by(by: Order, descending: bool) -> str:
    """Patents with no score come last, either way. Among equals the best comes first."""
    column = "key" if by == "patent_id" else by
    return f"{column} {'DESC' if descending else 'ASC'} NULLS LAST, {BEST_FIRST}"

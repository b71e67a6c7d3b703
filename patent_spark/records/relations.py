"""Whether two parties to a record are related, by their names and by a user's table of groups.

Nothing else is used, so no later record can change what an earlier one was.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from patent_spark.records.common_words import ACADEMIC, COMMON, PLACES
from patent_spark.records.parties import party_keys, party_types, party_words

RECEIVER = (
    r"(?i)\bRECEIVER\b|LIQUIDAT(OR|ING|ION)|BANKRUPT|INSOLVEN|CHAPTER (7|11)|\(ABC\)"
    r"|BENEFIT OF (THE )?CREDITORS|\bIN ADMINISTRATION"
)
LEAST_INITIALS = 3


@dataclass(slots=True, eq=False)
class Party:
    """One spelling of a name. `parties_named` makes a single object for each."""

    name: str
    key: int
    type: str
    is_receiver: bool  # whether it holds the assets of an insolvent firm
    words: list[str]  # without its legal form and single letters
    brand: str
    own_group: int | None  # the key of the group's name in the user's table

    def is_same(self, other: Party) -> bool:
        """A face has `Jane Q. Doe` where a record has `DOE, JANE`."""
        if self.key == other.key:
            return True
        return "person" in (self.type, other.type) and len({*self.words} & {*other.words}) > 1

    def is_related(self, other: Party) -> bool:
        if self.own_group and other.own_group:
            return self.own_group == other.own_group
        if self.is_same(other) or (self.brand and self.brand == other.brand):
            return True
        return self._is_named_after(other) or other._is_named_after(self)

    def _is_named_after(self, other: Party) -> bool:
        """A firm that bears its founder's surname, or its parent's initials."""
        if other.type == "person":
            return other.words[:1] == [self.brand]
        initials = "".join(word[0] for word in other.words)
        return len(self.brand) >= LEAST_INITIALS and initials.startswith(self.brand)


def parties_named(names: Iterable[str], own_groups: Mapping[int, int]) -> dict[str, Party]:
    """Each distinct name's `Party`. `own_groups` is by key."""
    distinct = list(dict.fromkeys(names))
    column, parties = pa.array(distinct, pa.string()), {}
    found = (
        party_keys(column).tolist(),
        party_types(column).tolist(),
        pc.match_substring_regex(column, RECEIVER).to_pylist(),
        party_words(column).to_pylist(),
    )
    for name, key, kind, is_receiver, text in zip(distinct, *found, strict=True):
        words = [word for word in text.split() if len(word) > 1]
        brand = _brand(words, kind)
        parties[name] = Party(name, key, kind, is_receiver, words, brand, own_groups.get(key))
    return parties


def _brand(words: list[str], kind: str) -> str:
    """What the members of a group share: `TOYOTA`, or `GENERAL ELECTRIC`. It may be empty."""
    if kind == "university":
        return " ".join(word for word in words if word not in ACADEMIC)
    words = words[1:] if words[1:] and words[0] in PLACES else words
    if kind in ("person", "government") or not words:
        return ""
    return " ".join(words[:2]) if words[0] in COMMON else words[0]

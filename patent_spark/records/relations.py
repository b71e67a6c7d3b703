"""Whether two parties to a record are related, by their names and by a user's table of groups.

Nothing else is used, so no later record can change what an earlier one was.
"""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import pyarrow as pa

from patent_spark.records.common_words import ACADEMIC, COMMON, PLACES
from patent_spark.records.parties import FALSE_FORM, INCIDENTAL, party_keys, party_type

RECEIVER = re.compile(
    r"(?i)\bRECEIVER\b|LIQUIDAT(OR|ING|ION)|BANKRUPT|INSOLVEN|CHAPTER (7|11)|\(ABC\)"
    r"|BENEFIT OF (THE )?CREDITORS|\bIN ADMINISTRATION"
)
LEAST_INITIALS = 3


@dataclass(frozen=True)
class Party:
    """One spelling of a name."""

    name: str
    key: int
    own_group: str | None = None  # as the user gave it

    @cached_property
    def type(self) -> str:
        return party_type(self.name)

    @cached_property
    def words(self) -> list[str]:
        """Without its legal form and single letters."""
        plain = re.sub(FALSE_FORM, r"\1\2", unicodedata.normalize("NFKD", self.name.upper()))
        plain = re.sub(r"[.'\u2019\u0300-\u036f]", "", re.sub(INCIDENTAL, " ", plain))
        return re.findall(r"[^\W_]{2,}", plain)

    @cached_property
    def brand(self) -> str:
        """What the members of a group share: `TOYOTA`, or `GENERAL ELECTRIC`. It may be empty."""
        if self.type == "university":
            return " ".join(word for word in self.words if word not in ACADEMIC)
        words = self.words[1:] if self.words[1:] and self.words[0] in PLACES else self.words
        if self.type in ("person", "government") or not words:
            return ""
        return " ".join(words[:2]) if words[0] in COMMON else words[0]

    @property
    def is_receiver(self) -> bool:
        """Whether it holds the assets of an insolvent firm."""
        return bool(RECEIVER.search(self.name))

    def is_same(self, other: "Party") -> bool:
        """A face has `Jane Q. Doe` where a record has `DOE, JANE`."""
        if self.key == other.key:
            return True
        return "person" in (self.type, other.type) and len({*self.words} & {*other.words}) > 1

    def is_related(self, other: "Party") -> bool:
        if self.own_group and other.own_group:
            return self.own_group.casefold() == other.own_group.casefold()
        if self.is_same(other) or (self.brand and self.brand == other.brand):
            return True
        return self._is_named_after(other) or other._is_named_after(self)

    def _is_named_after(self, other: "Party") -> bool:
        """A firm that bears its founder's surname, or its parent's initials."""
        if other.type == "person":
            return other.words[:1] == [self.brand]
        initials = "".join(word[0] for word in other.words)
        return len(self.brand) >= LEAST_INITIALS and initials.startswith(self.brand)


def parties_named(names: Iterable[str], own_groups: Mapping[int, str]) -> dict[str, Party]:
    """Each distinct name's `Party`. `own_groups` is by key."""
    distinct = list(dict.fromkeys(names))
    keys = party_keys(pa.array(distinct, pa.string())).tolist()
    return {n: Party(n, key, own_groups.get(key)) for n, key in zip(distinct, keys, strict=True)}

"""Follows one patent's chain of title, and tells what each of its records really is."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date

from patent_spark.records.relations import Party

RENAMINGS = ("merger", "name_change")


@dataclass(slots=True)
class Conveyance:
    """`kind` is `sale` for every assignment but the inventors' first."""

    kind: str
    executed_on: date
    assignors: Sequence[Party]
    assignees: Sequence[Party]


def chain_of_title(
    granted_to: Sequence[Party],
    inventors: Sequence[Party],
    granted_on: date,
    records: Sequence[Conveyance],
) -> Iterator[tuple[str, list[Party]]]:
    """For records in order of recording: each one's kind, and the owners as then known.

    Those known so far are applied in order of execution, so an old deal that is recorded late
    does not undo a newer one.
    """
    for count, newest in enumerate(records, start=1):
        title, kind = Title(list(granted_to), inventors, granted_on, bool(granted_to)), ""
        for record in sorted(records[:count], key=lambda record: record.executed_on):
            found = title.apply(record)
            kind = found if record is newest else kind
        yield kind, title.owners


@dataclass
class Title:
    """The owners after some records. Joint owners are all owners."""

    owners: list[Party]
    inventors: Sequence[Party]
    granted_on: date
    has_face: bool  # whether the patent was printed with an assignee
    former: list[Party] = field(default_factory=list)

    def apply(self, record: Conveyance) -> str:
        """Returns the record's kind."""
        kind = self._kind(record)
        if record.kind != "commercial_license" and record.assignees:
            self._move(record, kind)
        return kind

    def _kind(self, record: Conveyance) -> str:
        insiders = [*record.assignors, *(self.owners if self._only_confirms(record) else ())]
        outsiders = [to for to in record.assignees if not any(map(to.is_related, insiders))]
        is_internal = bool(record.assignees) and not outsiders
        if record.kind == "commercial_license":
            return "group_license" if is_internal else record.kind
        if record.kind != "sale":
            return record.kind
        if any(to.is_receiver for to in record.assignees):
            return "receiver_transfer"
        if record.assignors and all(by.type == "person" for by in record.assignors):
            by_inventors = all(_is_among(by, self.inventors) for by in record.assignors)
            if is_internal or (by_inventors and not self._parting(record)):
                return "employer_assignment"
        if not is_internal:
            return "sale"
        is_same = all(_is_among(to, insiders) for to in record.assignees)
        return "self_transfer" if is_same else "group_transfer"

    def _move(self, record: Conveyance, kind: str) -> None:
        parting, receivers = self._parting(record), list(record.assignees)
        if not parting and self.owners:
            if self.has_face and not (self.former or self._is_after_grant(record)):
                return  # the face shows where this led
            if kind == "employer_assignment":  # another inventor's share
                known = [*self.owners, *self.former]
                receivers = [to for to in receivers if not any(map(to.is_related, known))]
            elif record.kind in RENAMINGS and self._is_by_stranger(record):
                return
            elif all(_is_among(to, [*self.owners, *self.former]) for to in receivers):
                return  # a link of the chain, recorded again
            else:
                parting = self.owners  # a link is missing, and the latest record is believed
        staying = [owner for owner in self.owners if owner not in parting]
        # A receiver that is already an owner keeps its spelling.
        arriving = [next(filter(to.is_same, self.owners), to) for to in receivers]
        self.owners = list(
            dict.fromkeys([*staying, *arriving] if not parting else [*arriving, *staying])
        )
        self.former += [
            *parting,
            *(by for by in record.assignors if not _is_among(by, self.owners)),
        ]

    def _parting(self, record: Conveyance) -> list[Party]:
        """The owners among the assignors. A name that the chain has not had may be a spelling."""
        if exact := [owner for owner in self.owners if _is_among(owner, record.assignors)]:
            return exact
        unknown = [by for by in record.assignors if not _is_among(by, self.former)]
        return [o for o in self.owners if any(by.brand and by.brand == o.brand for by in unknown)]

    def _only_confirms(self, record: Conveyance) -> bool:
        """Whether a transfer to an owner would bring it nothing new.

        A firm that passes its share to a joint owner does sell. And the face may name the buyer of
        a sale before the grant, who was no owner at the time.
        """
        has_no_share = (
            by.type == "person" or _is_among(by, self.former) for by in record.assignors
        )
        return self._is_after_grant(record) and all(has_no_share)

    def _is_by_stranger(self, record: Conveyance) -> bool:
        """A former owner or a lender may record its new name against patents of others."""
        by_others = (_is_among(by, self.former) or by.type == "lender" for by in record.assignors)
        return any(by_others)

    def _is_after_grant(self, record: Conveyance) -> bool:
        return record.executed_on > self.granted_on


def _is_among(party: Party, others: Sequence[Party]) -> bool:
    return any(map(party.is_same, others))

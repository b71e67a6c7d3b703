"""How pages write numbers, dates and kinds."""

import math
import re
from collections.abc import Callable
from datetime import date
from typing import Any
from urllib.parse import quote

MISSING = "\N{EN DASH}"
CLAIM_NUMBER = re.compile(r"^(\d+\s?[.):]|【[^】]*】)")
KIND_WORDS = {
    "commercial_license": "Commercial licence",
    "government_license": "Government licence",
    "license_termination": "End of a licence",
    "employer_assignment": "Assignment by an inventor",
    "group_transfer": "Move within a group",
    "group_license": "Licence within a group",
    "self_transfer": "Transfer to the same owner",
    "receiver_transfer": "Transfer to a receiver",
    "security_interest": "Pledge as security",
    "release": "Release of a pledge",
    "name_change": "Change of name",
}


def percent(share: float | None) -> str:
    """With the digits that tell small probabilities apart, and never 0% for what may happen."""
    if share is None:
        return MISSING
    if 0 < share < 0.0001:
        return "<0.01%"
    return f"{share:.2%}" if 0 < share < 0.01 else f"{share:.1%}"


def points(difference: float) -> str:
    """A difference between two shares."""
    digits = 2 if abs(difference) < 0.01 else 1
    return f"{100 * difference:+.{digits}f}".replace("-", "\N{MINUS SIGN}")


def percentile(value: float | None) -> str:
    """Rounded down, since no patent is above all."""
    return MISSING if value is None else f"{math.floor(10 * value) / 10:.1f}"


def number(value: float | None) -> str:
    return MISSING if value is None else f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def day(when: date | str | None) -> str:
    if when is None:
        return MISSING
    when = date.fromisoformat(when[:10]) if isinstance(when, str) else when
    return f"{when.day} {when:%b %Y}"


def patent_name(patent_id: str) -> str:
    """`US 7,650,331` and `US D939,807`."""
    series = patent_id.rstrip("0123456789")
    return f"US {series}{int(patent_id[len(series) :]):,}"


def kind(name: str) -> str:
    return KIND_WORDS.get(name, name.capitalize())


def opening(claim: str) -> str:
    """A claim's first words, without its number."""
    return CLAIM_NUMBER.sub("", claim)[:200]


def segment(text: str) -> str:
    """Text as one part of an address."""
    return quote(text, safe="")


FILTERS: dict[str, Callable[..., Any]] = {
    function.__name__: function
    for function in (
        percent,
        points,
        percentile,
        number,
        counted,
        day,
        patent_name,
        kind,
        opening,
        segment,
    )
}

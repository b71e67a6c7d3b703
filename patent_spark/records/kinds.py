"""What kind of transaction a conveyance text describes.

The USPTO rewords its standard texts and filers write their own, so rules match stems.
"""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

LICENSE = r"LI[CS]EN[CS]|LISCEN"
ENDING = r"TERMINAT|RELEAS|CANCEL|REVOC|REVOK|RESCI[SN]|DISCHARG|SATISF|EXPIR|RECONVEY|RELINQUISH"
SECURITY = r"SECURITY|SECURED|\bLIENS?\b|MORTGAGE|PLEDGE|COLLATERAL|\bLOAN|CREDIT AGREEMENT"
GOVERNMENT = r"GOVERNMENT\w* (INTEREST|RIGHT|LICEN|USE)|EXECUTIVE ORDER"

# The first rule whose patterns all occur in the text gives the kind.
RULES: tuple[tuple[str, ...], ...] = (
    ("correction", r"CORRECT|\bERROR|ERRONEOUS|RE ?RECORD"),
    ("release", ENDING, SECURITY),
    ("license_termination", ENDING, LICENSE),
    ("release", r"RELEAS|RECONVEY"),
    ("security_interest", SECURITY),
    ("merger", r"MERGE|AMALGAMAT"),
    ("name_change", r"CHANGE", r"\bNAME"),
    ("other", r"ADDRESS|" + ENDING),
    ("government_license", GOVERNMENT),
    ("government_license", r"CONFIRMATORY", LICENSE),
    ("commercial_license", LICENSE),
    ("employer_assignment", r"EMPLOY"),
    ("assignment", r"ASSIGN|\bSALE\b|PURCHASE|TRANSFER"),
)
FEDERAL_AGENCY = r"UNITED STATES OF AMERICA|GOVERNMENT|SECRETARY OF|NATIONAL SCIENCE FOUNDATION"
BOILERPLATE = re.compile(r"\bSEE DOCUMENT FOR DETAILS?\b")


def plain_text(text: str) -> str:
    """The words of a text in upper case, without the USPTO's closing formula."""
    words = " ".join(re.findall(r"[^\W_]+", re.sub("['\u2019]", "", text).upper()))
    return " ".join(BOILERPLATE.sub("", words).split())


def conveyance_kind(
    text: str, assignees: Iterable[str] = (), overrides: Mapping[str, str] | None = None
) -> str:
    """One of `schemas.KINDS`. `overrides` maps plain texts to the kind that the user chose."""
    words = plain_text(text)
    if overrides and words in overrides:
        return overrides[words]
    kind = _kind_by_rule(words)
    if kind == "commercial_license" and any(map(is_federal_agency, assignees)):
        return "government_license"
    return kind


def is_federal_agency(name: str) -> bool:
    """Whether a party is the US government or one of its agencies."""
    return bool(re.search(FEDERAL_AGENCY, plain_text(name)))


@lru_cache(maxsize=1 << 18)
def _kind_by_rule(words: str) -> str:
    matching = (kind for kind, *patterns in RULES if all(re.search(p, words) for p in patterns))
    return next(matching, "other")

"""What kind of transaction a conveyance text describes.

The USPTO rewords its standard texts and filers write their own, so rules match stems.
"""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

LICENSE = r"LI[CS]{1,2}EN[CS]E[DS]?\b|LICEN[CS]ING (AGREEMENT|CONTRACT|RIGHTS)"
RELEASE = r"(?<!CONTROLLED )(?<!SUSTAINED )RELE?AS"
ENDING = (
    rf"\bTERMINAT(ION|E)|{RELEASE}|CANCELL?(ATION|ED)|\bREVO(K|CATION)|RESCI[SN]|DISCHARG|SATISF"
    r"|EXPIR(ATION|Y|ED)|RECONVEY|RELINQUISH|SURRENDER|FREE AND CLEAR|WITHDRAW|\bVOID|REJECTION"
)
SECURITY = (
    r"(?<!HOMELAND )(?<!NATIONAL )\bSECUR(ITY|ED)|\bLIENS?\b|MORTGAG|PLEDGE|COLLATERAL|\bLOAN"
    r"|CREDIT (AGREEMENT|FACILITY)|DEBENTURE|HYPOTHEC|FINANCING STATEMENT|\bUCC\b|\bIPSA\b"
    r"|\b(CONDITIONAL|CONTINGENT) .*ASSIGN|SUCCESS\w+ (OF )?AGEN|ADMINISTRATIVE AGENT"
    r"|FLOATING CHARGE|REAFFIRMATION"
)
ASSIGNMENT = (
    r"ASS?IGN?(MENTS?|S|ED)?\b|ASSIGNORS? INTEREST|\bSALE\b|PURCHASE|TRANSFER|QUIT ?CLAIM|\bDEED\b"
    r"|CONVEYANCE|CONTRIBUTION|ACQUISITION|CHANGE (OF|IN) OWNER|INVENTIONS? AGREEMENT"
    r"|DISTRIBUTION OF"
)

# The first rule whose patterns all occur in the plain text gives the kind.
RULES: tuple[tuple[str, ...], ...] = (
    ("correction", r"CORRECT|\bERRORS?\b|ERRONEOUS|\bRE ?RECORD|TYPOGRAPH|MISSPEL"),
    ("correction", r"\bTO (REMOVE|DELETE|ADD|REPLACE|FIX)\b", r"PREVIOUSLY RECORDED|COVER SHEET"),
    ("release", f"{ENDING}|REASSIGN", SECURITY),
    ("license_termination", ENDING, r"LI[CS]EN[CS]"),
    ("release", f"{RELEASE}|RECONVEY|DISCHARG|SATISFACTION|PAY ?OFF"),
    # The lender sells what was pledged.
    ("assignment", r"FORECLOS|SECURED PARTY SALE|UCC SALE"),
    ("security_interest", SECURITY),
    ("merger", r"MERGE|AMALGAMAT|CONSOLIDATION|ABSORPTION|\bSPLIT|SPIN ?OFF"),
    ("name_change", r"CHANG(E|ING)", r"\bNAMES?\b"),
    ("name_change", r"CONVERSION|DOMESTICATION|REINCORPORAT|CHANGE (OF|IN) .*\b(FORM|ENTITY)\b"),
    ("other", r"\bTERMINATION|CANCELLATION|REVOCATION|RESCISSION|^OPTION (?!AND)"),
    # The government's licence is never exclusive.
    ("commercial_license", r"^(CO |SOLE )?EXCLUSIVE (PATENT )?(SUB ?)?LICEN"),
    ("government_license", r"GOVERNMENT\w* (INTEREST|RIGHT|LICEN|USE|PURPOSE)|EXECUTIVE ORDER"),
    ("government_license", r"CONFIRMATORY (LI[CS]{1,2}EN|INSTRUMENT)|BAYH DOLE"),
    ("government_license", r"TO (THE )?(U ?S |UNITED STATES |FEDERAL )?GOVERNMENT", LICENSE),
    # A sale that mentions the licences that the seller keeps or has granted.
    ("assignment", ASSIGNMENT, r"(SUBJECT TO|RESERV|RETAIN|RETENTION).*LICEN|LICEN[CS]E BACK"),
    ("commercial_license", LICENSE),
    ("employer_assignment", r"\bEMPLOY"),
    ("assignment", ASSIGNMENT),
    ("other", r"ADDRESS"),
    ("commercial_license", r"^LICEN[CS]ING$|EXCLUSIVE LICEN"),
)

US = r"\b(UNITED STATES|U ?S( ?A)?)\b"
DEPARTMENTS = (
    "ENERGY|DEFENSE|ARMY|NAVY|AIR FORCE|HEALTH|COMMERCE|AGRICULTURE|INTERIOR|TRANSPORTATION"
    "|HOMELAND SECURITY"
)
# A party is federal if all the patterns of any one line occur in its name. The records often
# invert a name, as in "ENERGY, UNITED STATES DEPARTMENT OF".
FEDERAL_AGENCY: tuple[tuple[str, ...], ...] = (
    (US, r"GOVERNMENT|GOVT|REPRESENTED BY|SECRETARY|DEPARTMENT|\bDEPT\b|ARMY|NAVY|AIR FORCE"),
    (r"^(THE )?UNITED STATES( OF AMERICA)?( THE)?$",),
    (r"NATIONAL (INSTITUTES? OF (HEALTH|STANDARDS)|SCIENCE FOUNDATION|AERONAUTICS)",),
    (r"\b(NIH|NASA|DARPA|NSF|USDA|NIST|DHHS|NNSA|USAF|AFRL|ARPA E)\b|^(U ?S )?DO[ED]$",),
    (r"DEFENSE (ADVANCED RESEARCH|THREAT REDUCTION)|NAVAL RESEARCH|NUCLEAR SECURITY ADMIN",),
    (r"(ENVIRONMENTAL PROTECTION|NATIONAL SECURITY) AGENCY|DISEASE CONTROL|VETERANS AFFAIRS",),
    (rf"(^|REPRESENTED BY )(THE )?(DEPARTMENT|DEPT|SECRETARY) OF (THE )?({DEPARTMENTS})",),
    (rf"^({DEPARTMENTS}) (THE )?(DEPARTMENT|DEPT|SECRETARY) OF",),
)
COMPANY = r"^(?!.*REPRESENTED BY).*\b(INC|LLC|LTD|CORP|CORPORATION|COMPANY|GMBH|UNIVERSITY)\b"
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
    words = plain_text(name)
    return not re.search(COMPANY, words) and any(_all_occur(p, words) for p in FEDERAL_AGENCY)


def _all_occur(patterns: Iterable[str], words: str) -> bool:
    return all(re.search(pattern, words) for pattern in patterns)


@lru_cache(maxsize=1 << 18)
def _kind_by_rule(words: str) -> str:
    matching = (kind for kind, *patterns in RULES if _all_occur(patterns, words))
    return next(matching, "other")

"""The claims of a patent or an application, and how they depend on each other, from their text."""

import re
import unicodedata
from dataclasses import dataclass
from itertools import pairwise

import pyarrow as pa
import pyarrow.compute as pc

from patent_spark.records.arrays import map_distinct

NUMBERS = "[-\N{EN DASH}0-9\\s.,:]*"
CANCELLED = re.compile(
    rf"(?i)^(?:claims?)?{NUMBERS}(?:(?:to|and){NUMBERS})?[(\[]?\s*(?:cancell?ed|deleted)[\s)\].]*$"
)
JAPANESE_START = re.compile(r"[【\[]\s*請求項\s*(\d{1,3})\s*[】\]]")
JAPANESE_CANCELLED = re.compile(r"[【\[][^】\]]*[】\]]\W*削除\W*")
# A number, or a range of cancelled claims. Beginning with a digit keeps the search fast.
NUMBERED = re.compile(
    r"([0-9](?<![\w-].)[0-9]{0,2})(?:\s?\.?\s?(?:[-\u2013]|to|and)\s?([0-9]{1,3}))?\s?[.):](?![0-9])"
)
HEADED = re.compile(r"(?:^|\n|\.)\s*Claims? $", re.IGNORECASE)
OPENING = re.compile(r"\s*(?:(?:The|An?) |[(\[]\s*(?i:cancel|deleted|original|new|current|prev))")
MAX_NUMBERS_SKIPPED = 50
MAX_CLAIMS = 999  # "any preceding claim" makes a tree grow with the square of its size
PARAGRAPH_END = re.compile(r"(?<=[.。])\s*\n\s*")

UP_TO = r"(?:-|[\u2010-\u2015\u2212]|~|〜|to\b|through\b|thru\b|乃至|ないし|から)"
ALSO = (
    r"(?:,|、|and/or\b|or\b|and\b|及び/又は|又は|または|及び|および"
    r"|若しくは|もしくは|或いは|あるいは)"
)
CLAIM = r"(?:claims?\s*(?:nos?\.?\s*)?|請求項\s*第?)"
# `claim 1, 2-propanol` and `claim 1, 2.5 mm` refer to claim 1 alone.
FURTHER = rf"項?\s*(?:{UP_TO}|(?:{ALSO}\s*)+)\s*{CLAIM}?\d{{1,4}}(?![\d%]|[.,]\d|-[a-z])"
REFERENCE = re.compile(rf"{CLAIM}(\d{{1,4}}(?:{FURTHER})*)")
USUAL_REFERENCE = re.compile(" claim [0-9]")
SPAN = re.compile(rf"(\d+)(?:項?\s*{UP_TO}\s*{CLAIM}?(\d+))?")
EARLIER = re.compile(
    r"(?P<any>\b(?:any|one)\b[a-z ]{0,25})?\b(?:preceding|previous|foregoing|prior|above) "
    r"claim(?P<plural>s)?\b(?! \d)|claims above|(?:先行する|前記|上記)請求項(?!\s*\d)"
)


@dataclass(frozen=True)
class Claim:
    """A claim that is not cancelled."""

    number: int
    parents: tuple[int, ...]  # the earlier claims that it depends on, among those that stand
    text: str
    # Every claim that it names, in the order written, which may be a cancelled or a later one.
    references: tuple[int, ...]


def is_cancelled(claims: pa.Array) -> pa.Array:
    """Whether a claim is only a placeholder, as `1-20. (canceled)` is."""
    return pc.match_substring_regex(claims, CANCELLED.pattern)


def claim_tree(text: str) -> list[Claim]:
    """The claims that stand in an English or Japanese text that holds them all."""
    claims: list[Claim] = []
    standing: set[int] = set()
    for number, own in split_claims(text)[:MAX_CLAIMS]:
        references = references_of(own, number)
        claims.append(Claim(number, tuple(sorted(standing & set(references))), own, references))
        standing.add(number)
    return claims


def claim_counts(texts: pa.Array) -> tuple[pa.Array, pa.Array]:
    """For each text, how many claims stand, and how many of those are independent."""

    def count(text: str) -> tuple[int, int]:
        claims = split_claims(text)
        return len(claims), sum(is_independent(own, number) for number, own in claims)

    kind = pa.struct({"all": pa.int32(), "independent": pa.int32()})
    return tuple(map_distinct(texts, count, kind).flatten())


def is_independent(claim: str, number: int) -> bool:
    """Whether a claim names no other. Most dependent ones say so in their first words."""
    return not (USUAL_REFERENCE.search(claim) or references_of(claim, number))


def independent_count(claims: list[Claim]) -> int:
    """The claims that name no other."""
    return sum(not claim.references for claim in claims)


def tree_depth(claims: list[Claim]) -> int:
    """The longest chain of claims: 1 where none depends on another."""
    depths: dict[int, int] = {}
    for claim in claims:
        # A claim whose parent was cancelled or misnumbered is still a dependent one.
        above = max(map(depths.__getitem__, claim.parents), default=int(bool(claim.references)))
        depths[claim.number] = above + 1
    return max(depths.values(), default=0)


def references_of(claim: str, number: int) -> tuple[int, ...]:
    """The numbers that the text of claim `number` names, with ranges written out."""
    text = (claim if claim.isascii() else unicodedata.normalize("NFKC", claim)).lower()
    # Its own heading names it, too.
    text = text[1:] if text.startswith("claim") else text
    if heading := JAPANESE_START.match(text):
        text = text[heading.end() :]
    found: list[int] = []
    for mention in REFERENCE.finditer(text) if "claim" in text or "請求項" in text else ():
        for place, (first, last) in enumerate(SPAN.findall(mention[1])):
            if place and int(first) >= number:  # a quantity, as in `of claim 1 and 20 ml of water`
                break
            found += [int(first), *range(int(first) + 1, min(int(last or 0) + 1, number))]
    if not found and ("claim" in text or "請求項" in text) and (earlier := EARLIER.search(text)):
        only_last = earlier[0].endswith("claim") and not earlier["any"]
        found += range(max(number - 1, 1) if only_last else 1, number)
    return tuple(dict.fromkeys(found))


def split_claims(text: str) -> list[tuple[int, str]]:
    """The number and the text of each claim that is not cancelled."""
    starts = [(int(match[1]), match.start()) for match in JAPANESE_START.finditer(text)]
    if not (starts := starts or _numbered_starts(text)):
        # A design patent's one claim has no number, nor have claims pasted from a numbered list.
        return list(enumerate(filter(None, PARAGRAPH_END.split(text.strip())), start=1))
    claims = [(n, text[a:b].strip()) for (n, a), (_, b) in pairwise([*starts, (0, len(text))])]
    return [
        (number, own)
        for number, own in claims
        if not (CANCELLED.match(own) or JAPANESE_CANCELLED.fullmatch(own))
    ]


def _numbered_starts(text: str) -> list[tuple[int, int]]:
    """The next number in turn starts a claim, which passes over numbered steps within one.

    Where numbers are skipped or a full stop is lost, the words after the number must confirm it.
    """
    starts: list[tuple[int, int]] = []
    expected = None
    for match in NUMBERED.finditer(text):
        number, start = int(match[1]), match.start()
        skipped = 0 if expected is None else number - expected
        if not 0 <= skipped <= MAX_NUMBERS_SKIPPED:
            continue
        before = text[max(start - 40, 0) : start]
        if before[-2:].lower() in ("m ", "s ") and HEADED.search(before):
            start, before = start - len(before.split()[-1]) - 1, "."
        mark = before.rstrip(" \t\xa0")[-1:]
        opens = OPENING.match(text, match.end()) is not None
        is_step = (
            mark != "." and bool(starts) and text[match.end() : match.end() + 2].strip().islower()
        )
        if mark in ("", "\n", "\r", ".", "。", ":", ")"):
            in_brackets = match[0].endswith((")", ":")) and mark not in ("", "\n")
            found = opens or not (skipped or is_step or in_brackets)
        else:
            named = before.lower().endswith(("claim ", "claims ", "("))
            found = opens and not (skipped or named) and match[0].endswith(".")
            found &= bool(starts) or number == 1
        if found:
            starts.append((number, start))
            expected = max(int(match[2] or 0), number) + 1
    return starts

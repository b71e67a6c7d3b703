"""Counting the claims of a patent."""

import re
from itertools import pairwise

import pyarrow as pa
import pyarrow.compute as pc

NUMBERS = "[-\N{EN DASH}0-9\\s.,:]*"
CANCELLED = re.compile(rf"(?i)^(?:claims?)?{NUMBERS}[(\[]?\s*cancell?ed[\s)\].]*$")
CLAIM_START = re.compile(r"(?:^|[\n:.)])\s*(\d{1,3})(?:\s?\.?\s?[-\u2013]\s?(\d{1,3}))?\s?\.(?!\d)")


def is_cancelled(claims: pa.Array) -> pa.Array:
    """Whether a claim is only a placeholder, as `1-20. (canceled)` is."""
    return pc.match_substring_regex(claims, CANCELLED.pattern)


def count_claims(text: str) -> int:
    """The claims that are not cancelled in a text that holds them all.

    Only the next number in turn starts a claim, which passes over numbered steps within one.
    """
    starts, expected = [], None
    for match in CLAIM_START.finditer(text):
        if expected is None or int(match[1]) == expected:
            starts.append(match.start(1))
            expected = int(match[2] or match[1]) + 1
    claims = [text[start:end] for start, end in pairwise([*starts, len(text)])]
    # A design patent's one claim has no number.
    return sum(not CANCELLED.match(claim) for claim in claims) if starts else 1

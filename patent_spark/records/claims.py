"""Counting the claims of a patent."""

import pyarrow as pa
import pyarrow.compute as pc

CANCELLED = r"(?i)^[\d\s.,:\p{Pd}]*(?:\bclaims?[\d\s.,:\p{Pd}]*)?[(\[]?\s*cancell?ed\s*[)\].]*\s*$"


def is_cancelled(claims: pa.Array) -> pa.Array:
    """Whether a claim is only a placeholder, as `1-20. (canceled)` is."""
    return pc.match_substring_regex(claims, CANCELLED)

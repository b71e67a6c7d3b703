"""Tells Japanese text from English."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

LANGUAGES = {"en": "English", "ja": "Japanese"}
SAMPLE_CHARACTERS = 200
# A Japanese name or two in an English text stays well below this share.
JAPANESE_SHARE = 0.2


def languages(parts: Sequence[pa.Array]) -> pa.Array:
    """`en` or `ja` by the openings of each row's parts; null where all of them are null."""
    openings = [pc.utf8_slice_codeunits(part, 0, SAMPLE_CHARACTERS).fill_null("") for part in parts]
    sample = pc.binary_join_element_wise(*openings, "")
    japanese = pc.count_substring_regex(sample, r"[\p{Hiragana}\p{Katakana}\p{Han}]")
    length = pc.utf8_length(sample)
    named = pc.if_else(pc.greater(japanese, pc.multiply(length, JAPANESE_SHARE)), "ja", "en")
    return pc.if_else(pc.greater(length, 0), named, None)

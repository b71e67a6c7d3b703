"""Cuts Japanese text into words with Sudachi, as GiNZA does."""

import threading
from typing import Any

from patent_spark.text.pieces import pieces

# Sudachi refuses more than 49,149 bytes, and a character takes up to four.
MAX_CHARACTERS = 4_000
_own = threading.local()  # a tokenizer cannot be shared between threads


def morphemes(text: str) -> list[Any]:
    """Sudachi's longest units, for a text of any length."""
    if not hasattr(_own, "tokenizer"):
        from sudachipy import Dictionary

        _own.tokenizer = Dictionary().create("C")
    return [
        unit for piece in pieces(text, MAX_CHARACTERS) for unit in _own.tokenizer.tokenize(piece)
    ]

"""Cuts a long text where it does the least harm."""

from collections.abc import Iterator

BREAKS = ("\n", "。", ". ", ";", "、", ", ", " ")


def pieces(text: str, most: int) -> Iterator[str]:
    """Consecutive pieces of at most `most` characters, each ending at the strongest late break."""
    start = 0
    while len(text) - start > most:
        ends = (
            found + len(mark)
            for mark in BREAKS
            if (found := text.rfind(mark, start + most // 2, start + most)) >= 0
        )
        end = next(ends, start + most)
        yield text[start:end]
        start = end
    yield text[start:]

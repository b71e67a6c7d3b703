"""What the sources in XML share."""

from typing import Any


def text_of(element: Any) -> str | None:
    """All the text inside an element, however nested, with single spaces."""
    if element is None:
        return None
    return " ".join("".join(element.itertext()).split()) or None

"""What goes wrong with a request, as a cause and a remedy."""

from collections.abc import Mapping, Sequence
from typing import Any

from patent_spark.errors import UserError


class Problem(UserError):
    """A `UserError` with an HTTP status and a heading."""

    def __init__(self, status: int, heading: str, message: str) -> None:
        super().__init__(status, heading, message)  # all three, to cross between processes
        self.status, self.heading, self.message = status, heading, message

    def __str__(self) -> str:
        return self.message


def invalid(errors: Sequence[Mapping[str, Any]]) -> Problem:
    """Names each field and what it must be, but never repeats what was sent."""
    causes = []
    for error in errors[:5]:
        names = [part for part in error["loc"] if isinstance(part, str)]
        causes.append(f"`{names[-1][:40]}`: {error['msg'].removeprefix('Value error, ')}.")
    return Problem(422, "That cannot be used", f"{' '.join(causes)} Correct it and try again.")

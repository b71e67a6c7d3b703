"""What commands print: results on standard output, progress on standard error."""

import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

HEARTBEAT_SECONDS = 30


def say(message: str = "") -> None:
    """Print a result."""
    print(message, flush=True)


def progress(message: str) -> None:
    """Print a line that only tells how far the work is."""
    print(message, file=sys.stderr, flush=True)


@contextmanager
def step(title: str) -> Iterator[None]:
    """Announce a piece of work, and keep showing signs of life while it lasts."""
    started = time.monotonic()
    finished = threading.Event()

    def heartbeat() -> None:
        while not finished.wait(HEARTBEAT_SECONDS):
            progress(f"  {title}: {time.monotonic() - started:.0f} s so far")

    progress(f"  {title} ...")
    threading.Thread(target=heartbeat, daemon=True).start()
    try:
        yield
    finally:
        finished.set()


def say_table(rows: Sequence[Sequence[object]]) -> None:
    """Print aligned columns: the first to the left, the others to the right."""
    cells = [[f"{c:,}" if isinstance(c, int) else str(c) for c in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for first, *rest in cells:
        padded = [cell.rjust(width) for cell, width in zip(rest, widths[1:], strict=True)]
        say(("  " + "  ".join([first.ljust(widths[0]), *padded])).rstrip())

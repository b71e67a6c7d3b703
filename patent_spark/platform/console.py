"""What commands print: results on standard output, progress on standard error."""

import os
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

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
    terminal = sys.stderr  # the block may send standard error to a log

    def heartbeat() -> None:
        while not finished.wait(HEARTBEAT_SECONDS):
            print(f"  {title}: {time.monotonic() - started:.0f} s", file=terminal, flush=True)

    progress(f"  {title} ...")
    threading.Thread(target=heartbeat, daemon=True).start()
    try:
        yield
    finally:
        finished.set()


@contextmanager
def stage(title: str) -> Iterator[None]:
    """Frame one stage of a longer job, and say how long it took."""
    started = time.monotonic()
    progress(f"[{title}]")
    yield
    progress(f"[{title}] took {time.monotonic() - started:.1f} s")


def is_submitted() -> bool:
    """Whether `spark-submit` started this process, and so a JVM is already waiting for it."""
    return "PYSPARK_GATEWAY_PORT" in os.environ


def send_stderr_through_spark_submit() -> None:
    """Keep standard error out of the results: `spark-submit` merges it into its standard output.

    From now on it goes into a pipe, which a thread of the JVM copies to its own standard error.
    """
    from pyspark import SparkContext

    SparkContext._ensure_initialized()
    jvm: Any = SparkContext._jvm
    with tempfile.TemporaryDirectory() as folder:
        os.mkfifo(pipe := Path(folder, "stderr"))
        with pipe.open("r+b", buffering=0):  # so that opening either end waits for nobody
            source = jvm.java.io.FileInputStream(str(pipe))
            with pipe.open("wb") as sink:
                os.dup2(sink.fileno(), 2)
    jvm.org.apache.spark.util.RedirectThread(source, jvm.System.err, "stderr", False).start()


def short_path(path: Path) -> Path:
    """`path` from the working folder, if it lies inside it."""
    inside = isinstance(path, Path) and path.is_relative_to(Path.cwd())
    return path.relative_to(Path.cwd()) if inside else path


def say_table(rows: Sequence[Sequence[object]]) -> None:
    """Print aligned columns: the first to the left, the others to the right."""
    cells = [[f"{c:,}" if isinstance(c, int) else str(c) for c in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for first, *rest in cells:
        padded = [cell.rjust(width) for cell, width in zip(rest, widths[1:], strict=True)]
        say(("  " + "  ".join([first.ljust(widths[0]), *padded])).rstrip())

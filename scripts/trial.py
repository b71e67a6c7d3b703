"""Runs commands, kills them on cue, and says whether what should hold does."""

import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import psutil

STARTED = time.monotonic()
LIMIT_SECONDS = 1200  # for one command, so that a hang is a failure
FAILED: list[str] = []


@dataclass(frozen=True)
class Ending:
    code: int
    output: str  # standard error, and then standard output
    stdout: str
    seconds: float  # since the cue, if there was one


def run(
    command: Sequence[object],
    cue: str | None = None,
    then: Callable[[psutil.Process], object] = psutil.Process.kill,
) -> Ending:
    """Run to the end. At the first line of progress with `cue`, call `then` with the process."""
    lines, since = [], time.monotonic()
    with (
        tempfile.TemporaryFile("w+") as results,
        psutil.Popen(
            list(map(str, command)), stdout=results, stderr=subprocess.PIPE, text=True
        ) as process,
    ):
        limit = threading.Timer(LIMIT_SECONDS, _kill_family, [process])
        limit.daemon = True
        limit.start()
        for line in process.stderr:
            lines.append(line)
            if cue and cue in line:
                then(process)
                cue, since = None, time.monotonic()
        code = process.wait()
        limit.cancel()
        results.seek(0)
        stdout = results.read()
    ending = Ending(code, "".join(lines) + stdout, stdout, time.monotonic() - since)
    if cue:
        sys.exit(f"The command never printed {cue!r}:\n{ending.output}")
    return ending


def expect(holds: object, claim: str, ending: Ending | None = None) -> None:
    """Report on a claim, with the command's output if it is false. The trial goes on."""
    took = f" ({ending.seconds:.0f} s)" if ending else ""
    print(
        f"{time.monotonic() - STARTED:4.0f} s  {'ok' if holds else 'FAILED'}: {claim}{took}",
        flush=True,
    )
    if not holds:
        FAILED.append(claim)
        print(ending.output if ending else "", flush=True)


def ranks() -> list[psutil.Process]:
    """The Horovod ranks that this script's commands or cluster started."""
    family = psutil.Process().children(recursive=True)
    return [p for p in family if _command_line(p)[1:3] == ["-m", "horovod.spark.task.gloo_exec_fn"]]


def all_end(processes: Sequence[psutil.Process], seconds: float = 20) -> bool:
    """Whether none of them is left running after so many seconds."""
    deadline = time.monotonic() + seconds
    while any(map(_command_line, processes)) and time.monotonic() < deadline:
        time.sleep(0.5)
    return not any(map(_command_line, processes))


def _kill_family(process: psutil.Process) -> None:
    for member in (*process.children(recursive=True), process):
        with suppress(psutil.NoSuchProcess):
            member.kill()


def _command_line(process: psutil.Process) -> list[str]:
    try:
        return process.cmdline()
    except psutil.Error:
        return []

"""Runs `patent-spark run`, and watches what each stage takes in time, memory and disk."""

import re
import shutil
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from benchmarks.common import COMMAND
from patent_spark.platform.console import say, say_table
from patent_spark.platform.workspace import Workspace

SAMPLE_SECONDS = 3


@dataclass
class Usage:
    """By stage. Memory is in bytes, at its peak."""

    seconds: dict[str, float] = field(default_factory=dict)
    # The proportional set sizes of all processes together, sampled.
    memory: Counter[str] = field(default_factory=Counter)
    # The resident size of the driver's Python, mapped files included, as the kernel recorded it.
    driver: Counter[str] = field(default_factory=Counter)
    total: float = 0
    peak_disk: int = 0  # beyond what was in use at the start, Spark's shuffle files included
    workspace_bytes: int = 0


def run_watched(workspace: Workspace, *paths: Path) -> Usage:
    """The command's progress goes to standard error."""
    usage, stage, started = Usage(), "ingest", time.perf_counter()
    disk_before = shutil.disk_usage(paths[0]).used
    command = [*COMMAND, "run", *paths, "--workspace", workspace.root]
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as job:

        def watch() -> None:
            while job.poll() is None:
                with suppress(psutil.Error):
                    family = [job, *job.children(recursive=True)]
                    usage.memory |= Counter({stage: sum(p.memory_full_info().pss for p in family)})
                disk = shutil.disk_usage(paths[0]).used - disk_before
                usage.peak_disk = max(usage.peak_disk, disk)
                time.sleep(SAMPLE_SECONDS)

        threading.Thread(target=watch, daemon=True).start()
        for line in job.stderr:
            peak = _peak_since_last_asked(job.pid)
            usage.driver |= Counter({stage: peak})
            print(time.strftime("%X"), f"{peak >> 20:5} MiB", line, end="", file=sys.stderr)
            if framed := re.match(r"\[\d/\d (\w+)\](?: took ([\d.]+))?", line):
                stage = framed[1]
                usage.seconds[stage] = float(framed[2] or 0)
        assert job.wait() == 0
    usage.total = time.perf_counter() - started
    usage.workspace_bytes = sum(path.stat().st_size for path in workspace.root.rglob("*"))
    return usage


def say_usage(usage: Usage) -> None:
    """A short stage may have no sample of its memory."""

    def row(name: str, seconds: float, memory: int, driver: int) -> tuple[str, str, str, int]:
        return name, f"{seconds:.1f}", f"{memory / 2**30:.1f}" if memory else "", driver >> 20

    rows = [row(s, usage.seconds[s], usage.memory[s], usage.driver[s]) for s in usage.seconds]
    peaks = max(usage.memory.values()), max(usage.driver.values())
    header = ("Stage", "Seconds", "Peak GiB", "Driver's Python, MiB")
    say_table([header, *rows, row("whole command", usage.total, *peaks)])
    say(
        f"  The workspace takes {usage.workspace_bytes / 1e9:.1f} GB; "
        f"the run needed {usage.peak_disk / 1e9:.1f} GB of disk"
    )


def _peak_since_last_asked(pid: int) -> int:
    """Linux keeps a process's highest resident size, and forgets it on request. 0 once it ended."""
    with suppress(OSError):
        found = re.search(r"VmHWM:\s+(\d+) kB", Path(f"/proc/{pid}/status").read_text())
        Path(f"/proc/{pid}/clear_refs").write_text("5")
        return int(found[1]) << 10 if found else 0
    return 0

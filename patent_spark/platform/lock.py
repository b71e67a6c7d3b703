"""One command at a time writes to a workspace. A dead one holds no lock."""

import fcntl
import json
import os
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from patent_spark.errors import Busy
from patent_spark.platform.storage import for_arrow, is_remote, remove_folder
from patent_spark.platform.visibility import NotVisibleError
from patent_spark.platform.workspace import Workspace

LEASE_SECONDS = 90
RENEW_SECONDS = 15


@contextmanager
def locked(workspace: Workspace) -> Iterator[None]:
    """Raises `Busy` at once if another command holds the lock.

    The lock is taken before Spark starts, so a new workspace that executors turn out not to see
    is removed again.
    """
    is_new, lock = not workspace.exists(), workspace.root / "lock"
    workspace.create()
    busy = Busy(f"Another command is writing to {workspace.root}. Run this one when it has ended.")
    try:
        with (_lease if is_remote(lock) else _file_lock)(lock, busy):
            yield
    except NotVisibleError:
        if is_new:
            (remove_folder if is_remote(lock) else Path.unlink)(lock)
            workspace.undo_create()
        raise


@contextmanager
def _file_lock(path: Path, busy: Busy) -> Iterator[None]:
    with path.open("w") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise busy from None
        yield


@contextmanager
def _lease(folder: Path, busy: Busy) -> Iterator[None]:
    """Numbered objects, of which the highest counts. Only one writer can create the next."""
    earlier = sorted(folder.glob("*"), key=str)
    own = folder / f"{int(earlier[-1].name) + 1 if earlier else 0:012}"
    name, filesystem = for_arrow(own)
    try:
        if earlier and _is_held(earlier[-1]):
            raise busy
        filesystem.pipe_file(name, _claim(LEASE_SECONDS), mode="create")
    except FileExistsError, FileNotFoundError:
        raise busy from None
    for lease in earlier[:-1]:
        lease.unlink(missing_ok=True)
    released = threading.Event()

    def renew() -> None:
        while not released.wait(RENEW_SECONDS):
            with suppress(OSError):  # a lease outlasts several failed renewals
                if max(lease.name for lease in folder.glob("*")) != own.name:
                    print(
                        "Error: this command stalled, and another took its lock.", file=sys.stderr
                    )
                    os._exit(Busy.exit_code)
                own.write_bytes(_claim(LEASE_SECONDS))

    renewing = threading.Thread(target=renew, daemon=True)
    renewing.start()
    try:
        yield
    finally:
        released.set()
        renewing.join()
        own.write_bytes(_claim(0))


def _claim(seconds: float) -> bytes:
    until = time.time() + seconds if seconds else 0
    return json.dumps({"host": socket.gethostname(), "pid": os.getpid(), "until": until}).encode()


def _is_held(lease: Path) -> bool:
    claim = json.loads(lease.read_bytes())
    died_here = claim["host"] == socket.gethostname() and not psutil.pid_exists(claim["pid"])
    return claim["until"] > time.time() and not died_here

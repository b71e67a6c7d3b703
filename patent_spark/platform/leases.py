"""Lets a reader finish with a folder that a job has replaced.

The reader holds a shared lock on a file of the folder, and a job deletes only folders that it can
lock. A reader of a remote folder works from a local copy, and takes no lock.
"""

import fcntl
import shutil
import weakref
from collections.abc import Collection
from pathlib import Path

from patent_spark.platform.storage import is_remote, remove_folder


class ReadLease:
    """Keeps `folder` for as long as this object lives. It is an error if it has just gone."""

    def __init__(self, folder: Path) -> None:
        if not is_remote(folder) and (anchor := _anchor(folder)):
            file = anchor.open("rb")
            weakref.finalize(self, file.close)
            fcntl.flock(file, fcntl.LOCK_SH)
        folder.stat()


def remove_all_but(parent: Path, kept: Collection[str], pattern: str = "*") -> int:
    """Delete the folders in `parent` that are not `kept` and not being read. Returns how many."""
    folders = [path for path in parent.glob(pattern) if path.is_dir() and path.name not in kept]
    return sum(map(_remove_unless_read, folders))


def _remove_unless_read(folder: Path) -> bool:
    if is_remote(folder) or not (anchor := _anchor(folder)):
        remove_folder(folder)
        return True
    with anchor.open("r+b") as file:  # NFS gives this lock to writers alone
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        # Renamed first, so that a deletion that is cut short cannot pass for the folder.
        removed = folder.rename(folder.with_name(f".removed-{folder.name}"[:200]))
    shutil.rmtree(removed)
    return True


def _anchor(folder: Path) -> Path | None:
    return min(filter(Path.is_file, folder.iterdir()), default=None)

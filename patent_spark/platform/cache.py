"""This machine's copies of remote folders, kept within a size limit.

A process holds a shared lock on each copy that it uses, and only unlocked copies are deleted.
"""

import fcntl
import os
import shutil
from collections.abc import Callable
from pathlib import Path

from patent_spark.errors import UserError
from patent_spark.platform.prerequisites import cache_folder

DEFAULT_LIMIT_GIB = 10
# The copies that this process uses, each with its original and the descriptor that locks it.
_in_use: dict[Path, tuple[Path, int]] = {}


def cached_copy(original: Path, name: str, fetch: Callable[[Path], None]) -> Path:
    """The copy called `name`, which `fetch` makes if the cache lacks it.

    It stays until this process ends or `original` is deleted, as the original itself would.
    """
    limit, copy = _limit_bytes(), cache_folder() / "copies" / name
    copy.parent.mkdir(parents=True, exist_ok=True)
    # One process at a time, so that the tasks of an executor share one download.
    with (copy.parent / "lock").open("w") as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)
        if not copy.exists():
            _release(copy)
            fetch(copy)
        copy.touch()
        if copy not in _in_use:
            _in_use[copy] = original, os.open(copy, os.O_RDONLY)
            fcntl.flock(_in_use[copy][1], fcntl.LOCK_SH)
            for other, (its_original, _) in list(_in_use.items()):
                if not its_original.exists():
                    _release(other)
            _evict(copy.parent, limit)
    return copy


def _release(copy: Path) -> None:
    if copy in _in_use:
        os.close(_in_use.pop(copy)[1])


def _evict(copies: Path, limit: float) -> None:
    """Delete the least recently used copies until the rest fit, or are all in use."""
    oldest_first = sorted(filter(Path.is_dir, copies.iterdir()), key=os.path.getmtime)
    sizes = {copy: sum(file.stat().st_size for file in copy.rglob("*")) for copy in oldest_first}
    excess = sum(sizes.values()) - limit
    for copy in oldest_first:
        if excess > 0 and not _is_locked(copy):
            # Renamed first, so that a deletion that is cut short cannot pass for a copy.
            shutil.rmtree(copy.rename(copy.with_name(f".evicted-{copy.name}")))
            excess -= sizes[copy]


def _is_locked(copy: Path) -> bool:
    descriptor = os.open(copy, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    finally:
        os.close(descriptor)
    return False


def _limit_bytes() -> float:
    given = os.environ.get("PATENT_SPARK_CACHE_GIB") or DEFAULT_LIMIT_GIB
    try:
        return float(given) * 2**30
    except ValueError:
        raise UserError(f"PATENT_SPARK_CACHE_GIB is {given}. Give a number, such as 10.") from None

"""Atomic writes, format stamps and fingerprints for what is stored outside Delta tables."""

import hashlib
import json
import os
import shutil
import tempfile
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from patent_spark.errors import UserError
from patent_spark.platform.cache import cached_copy
from patent_spark.platform.storage import for_arrow, is_remote

FINISHED = "finished"  # S3 cannot rename a folder, so there this file is written last


def fingerprint(*parts: Any) -> str:
    """A short name for JSON-like values: equal values, equal name."""
    text = json.dumps(parts, sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def write_bytes(path: Path, content: bytes) -> None:
    """Replace `path` in one step, so that a reader never sees half of it."""
    if is_remote(path):
        path.write_bytes(content)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_json(path: Path, content: Any) -> None:
    """`write_bytes` for JSON values and dates."""
    write_bytes(path, json.dumps(content, indent=1, default=str, allow_nan=False).encode() + b"\n")


def read_json(path: Path, supported_format: int) -> dict[str, Any] | None:
    """A JSON object stamped with its `format_version`, or None if there is no such file."""
    if not path.exists():
        return None
    try:
        content: dict[str, Any] = json.loads(path.read_text(encoding="utf-8"))
    except ValueError:
        raise UserError(f"{path} is damaged: it is not JSON. Restore it from a backup.") from None
    check_format(content, supported_format, path)
    return content


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """A local scratch folder that becomes `path` only when the block succeeds."""
    if is_remote(path):
        with tempfile.TemporaryDirectory() as scratch:
            yield Path(scratch)
            name, filesystem = for_arrow(path)
            filesystem.put(f"{scratch}/", f"{name}/", recursive=True)
        (path / FINISHED).write_bytes(b"")
        return
    partial = path.with_name(f".partial-{uuid.uuid4().hex}")
    partial.mkdir(parents=True)
    try:
        yield partial
        try:
            partial.rename(path)
        except OSError:
            if not path.is_dir():  # otherwise another process has just made the same folder
                raise
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def is_finished(folder: Path) -> bool:
    """Whether `new_folder` has completed it."""
    return (folder / FINISHED if is_remote(folder) else folder).exists()


def local_copy(folder: Path) -> Path:
    """A finished folder on this machine's disk. Such folders never change, so copies are cached."""
    if not is_remote(folder):
        return folder
    name, filesystem = for_arrow(folder)

    def fetch(copy: Path) -> None:
        files = [file.removeprefix(f"{name}/") for file in filesystem.find(name)]
        with new_folder(copy) as partial:
            filesystem.get([f"{name}/{f}" for f in files], [f"{partial}/{f}" for f in files])

    return cached_copy(folder, fingerprint(name, filesystem.modified(f"{name}/{FINISHED}")), fetch)


def check_format(stamp: Mapping[str, Any], supported: int, where: Path) -> None:
    """Refuse what a later release wrote, rather than misread it."""
    if stamp["format_version"] > supported:
        raise UserError(
            f"{where} has format version {stamp['format_version']}, and this release reads up "
            f"to {supported}. Upgrade patent-spark."
        )

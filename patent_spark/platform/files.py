"""Atomic writes, format stamps and fingerprints for what is stored outside Delta tables."""

import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from patent_spark.errors import UserError


def fingerprint(*parts: Any) -> str:
    """A short name for JSON-like values: equal values, equal name."""
    text = json.dumps(parts, sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def write_text(path: Path, text: str) -> None:
    """Replace `path` in one step, so that a reader never sees half of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    partial.write_text(text, encoding="utf-8")
    partial.replace(path)


def write_json(path: Path, content: Any) -> None:
    """`write_text` for JSON values and dates."""
    write_text(path, json.dumps(content, indent=1, default=str, allow_nan=False) + "\n")


def read_json(path: Path, supported_format: int) -> dict[str, Any] | None:
    """A JSON object stamped with its `format_version`, or None if there is no such file."""
    if not path.exists():
        return None
    content: dict[str, Any] = json.loads(path.read_text(encoding="utf-8"))
    check_format(content, supported_format, path)
    return content


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """A scratch folder that becomes `path` only when the block succeeds."""
    partial = path.with_name(f".partial-{uuid.uuid4().hex}")
    partial.mkdir(parents=True)
    try:
        yield partial
        shutil.rmtree(path, ignore_errors=True)
        partial.rename(path)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def check_format(stamp: Mapping[str, Any], supported: int, where: Path) -> None:
    """Refuse what a later release wrote, rather than misread it."""
    if stamp["format_version"] > supported:
        raise UserError(
            f"{where} has format version {stamp['format_version']}, and this release reads up "
            f"to {supported}. Upgrade patent-spark."
        )

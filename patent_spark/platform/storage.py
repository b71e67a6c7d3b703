"""Paths on a file system or on S3. Both offer `pathlib`'s methods; here is where they differ."""

import os
import re
import shutil
from pathlib import Path
from typing import Any, cast

from patent_spark.errors import UserError


def location(text: str) -> Path:
    """A folder, or `s3a://BUCKET/PREFIX` with credentials and endpoint from the environment."""
    scheme, found, rest = text.partition("://")
    if not found or scheme == "file":
        return Path(rest if found else text).expanduser().resolve()
    if scheme not in ("s3", "s3a"):
        raise UserError(
            f"--workspace cannot be a {scheme}:// URI. Give a folder or s3a://BUCKET/PREFIX."
        )
    if "@" in rest or "?" in rest:
        raise UserError(
            "--workspace must not hold credentials. Set AWS_ACCESS_KEY_ID and "
            "AWS_SECRET_ACCESS_KEY in the environment."
        )
    from upath import UPath

    # Other processes write here too, and Parquet readers ask for exactly what they need.
    options: dict[str, Any] = {"use_listings_cache": False, "default_cache_type": "none"}
    return cast(Path, UPath(f"s3://{rest.rstrip('/')}", **options))


def is_remote(path: object) -> bool:
    return "://" in str(path)


def spark_uri(path: Path) -> str:
    """Hadoop's name for the path."""
    return re.sub("^s3://", "s3a://", str(path))


def for_arrow(path: Any) -> tuple[str, Any]:
    """The name and the `filesystem` by which PyArrow opens the path."""
    return (path.path, path.fs) if is_remote(path) else (str(path), None)


def s3_endpoint() -> str:
    """The URL of an S3-compatible server; empty for Amazon's own."""
    return os.environ.get("AWS_ENDPOINT_URL", "")


def make_folder(path: Path) -> None:
    """S3 has no folders to make."""
    if not is_remote(path):
        path.mkdir(parents=True, exist_ok=True)


def remove_folder(path: Path) -> None:
    """Delete the folder and all that it holds, if there is one."""
    if not path.exists():
        return
    if is_remote(path):
        name, filesystem = for_arrow(path)
        filesystem.rm(name, recursive=True)
    else:
        shutil.rmtree(path)


def remove_siblings(folder: Path) -> None:
    """Delete the other folders beside this one, which it has replaced."""
    for other in folder.parent.glob("*"):
        if other.name != folder.name:
            remove_folder(other)

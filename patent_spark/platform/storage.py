"""Local paths and remote ones. Both offer `pathlib`'s methods; here is where they differ."""

import hashlib
import re
import shutil
import time
from pathlib import Path
from typing import Any, cast

from patent_spark.errors import UserError

# Azure writes CONTAINER@ACCOUNT where other schemes write USER@HOST.
AZURE_SCHEMES = ("abfs", "abfss")
# What the stores call the mark that changes with a file's content, the most exact first.
VERSION_FIELDS = ("ETag", "etag", "mtime", "modificationTime", "modify", "Last-Modified")


def location(text: str) -> Path:
    """A local path, or a URI of any scheme that fsspec can open. Errors never quote the URI."""
    scheme, found, rest = text.partition("://")
    if not found or scheme == "file":
        return Path(rest if found else text).expanduser().resolve()
    if "?" in rest or re.match(r"[^/]*:.*@" if scheme in AZURE_SCHEMES else r"[^/]*(:.*)?@", rest):
        raise UserError(
            f"The {scheme}:// URI must not hold credentials or a query. Give credentials as the "
            "store's own tools take them, such as AWS_PROFILE or AWS_ACCESS_KEY_ID for S3."
        )
    import fsspec
    from upath import UPath

    try:
        fsspec.get_filesystem_class(scheme)
    except (ImportError, ValueError) as error:
        raise UserError(
            f'{scheme}:// cannot be opened: fsspec says "{error}". Install fsspec\'s package for '
            "it on the driver and the executors, or give a local path or s3a://BUCKET/PREFIX."
        ) from None
    # Other processes write here too, and readers ask for exactly what they need.
    options: dict[str, Any] = {"use_listings_cache": False}
    if scheme in ("s3", "s3a"):
        scheme, options["default_cache_type"] = "s3", "none"
    return cast(Path, UPath(f"{scheme}://{rest.rstrip('/')}", **options))


def is_remote(path: object) -> bool:
    return "://" in str(path)


def is_s3(path: object) -> bool:
    return str(path).startswith(("s3://", "s3a://"))


def spark_uri(path: Any) -> str:
    """The path's whole name, as Hadoop writes it. `str` drops the server from some URIs."""
    if not is_remote(path):
        return str(path)
    options = path.storage_options
    if host := options.get("host"):
        port = f":{options['port']}" if options.get("port") else ""
        return f"{path.protocol}://{host}{port}{path.path}"
    if account := options.get("account_name"):
        container, _, rest = path.path.partition("/")
        return f"{path.protocol}://{container}@{account}.dfs.core.windows.net/{rest}"
    return re.sub("^s3://", "s3a://", str(path))


def size_and_version(path: Path) -> list[int]:
    """Two numbers that stay the same while a file does, found without reading it."""
    if not is_remote(path):
        return [path.stat().st_size, path.stat().st_mtime_ns]
    name, filesystem = for_arrow(path)
    info = filesystem.info(name)
    # Where a store gives no such mark, a file always counts as touched.
    mark = next((info[field] for field in VERSION_FIELDS if info.get(field)), time.time_ns())
    return [info["size"], int(hashlib.sha256(str(mark).encode()).hexdigest()[:13], 16)]


def for_arrow(path: Any) -> tuple[str, Any]:
    """The name and the `filesystem` by which PyArrow opens the path."""
    return (path.path, path.fs) if is_remote(path) else (str(path), None)


def file_sizes(folder: Path) -> dict[str, int]:
    """The bytes of every file under `folder`, by its path within it. A store is listed once."""
    if not is_remote(folder):
        files = (path for path in folder.rglob("*") if path.is_file())
        return {str(path.relative_to(folder)): path.stat().st_size for path in files}
    name, filesystem = for_arrow(folder)
    found = filesystem.find(name, detail=True).items()
    return {file.removeprefix(f"{name}/"): info["size"] for file, info in found}


def make_folder(path: Path) -> None:
    """A remote store makes folders, if it has any, as files are written."""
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

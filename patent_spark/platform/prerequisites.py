"""Checks for the programs that pip cannot install, and the cache of what is built with them.

Uses the standard library alone: `make setup` runs this file before anything is installed.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

MINIMUM_JAVA = 25
REMEDIES = {
    "python": "Python 3.14: `uv python install 3.14` or `brew install python@3.14`",
    "java": "Java 25 or later: `apt install openjdk-25-jre-headless` or `brew install openjdk@25`",
    "c++": "a C++ compiler: `apt install g++` or `xcode-select --install`",
    "cmake": "CMake: `apt install cmake` or `brew install cmake`",
}


def cache_folder() -> Path:
    """Where JARs, the Horovod wheel, and copies and logs of remote workspaces are kept."""
    if given := os.environ.get("PATENT_SPARK_CACHE"):
        return Path(given)
    with suppress(OSError, RuntimeError):  # a container's user may have no home at all
        usual = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "patent-spark"
        usual.mkdir(parents=True, exist_ok=True)
        if os.access(usual, os.W_OK):
            return usual
    # YARN gives its containers a home that they cannot write.
    private = Path(tempfile.gettempdir(), f"patent-spark-{os.getuid()}")
    private.mkdir(mode=0o700, exist_ok=True)
    if private.lstat().st_uid != os.getuid():
        raise PermissionError(
            f"{private} belongs to another user. Set PATENT_SPARK_CACHE to a folder of your own."
        )
    return private


def java_command() -> str:
    """The `java` that Spark's launcher picks."""
    home = os.environ.get("JAVA_HOME")
    return str(Path(home, "bin", "java")) if home else "java"


def missing(*names: str) -> str:
    """A message that names each absent prerequisite and how to install it; empty if none is."""
    return "\n".join(f"Missing {REMEDIES[name]}" for name in names if not _present(name))


def _present(name: str) -> bool:
    if name == "python":
        return sys.version_info >= (3, 14)
    if name == "java":
        return _java_version() >= MINIMUM_JAVA
    if name == "c++":
        return any(map(shutil.which, (os.environ.get("CXX", "c++"), "g++", "clang++")))
    return shutil.which(name) is not None


def _java_version() -> int:
    if not shutil.which(java_command()):
        return 0
    banner = subprocess.run([java_command(), "-version"], capture_output=True, text=True).stderr
    match = re.search(r'version "(\d+)', banner)
    return int(match[1]) if match else 0


if __name__ == "__main__":
    sys.exit(missing(*REMEDIES) or None)

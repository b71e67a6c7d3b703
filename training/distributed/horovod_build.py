"""Builds Horovod against the installed torch, once, and installs the cached wheel."""

import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

from patent_spark.errors import UserError
from patent_spark.platform.console import step
from patent_spark.platform.prerequisites import cache_folder, missing

RELEASE = "0.28.1"
SHA256 = "92a43f5a94c43907a56805bad15f19700c62ffc83b7ca483f9e104e229f67ef0"

# The release asks for C++14, and current torch headers need C++20.
CXX_STANDARDS = {"CMakeLists.txt": 17, "horovod/torch/CMakeLists.txt": 20}
# For GCC 16: the release uses these headers without including them, and has an unused template
# that cannot be compiled.
HEADERS = ("algorithm", "cstdint", "limits", "stdexcept", "string")
FLAGS = (*(f"-include {header}" for header in HEADERS), "-Wno-template-body")
BUILD_ENVIRONMENT = {
    "HOROVOD_WITH_PYTORCH": "1",
    "HOROVOD_WITH_GLOO": "1",
    "HOROVOD_WITHOUT_MPI": "1",
    "HOROVOD_WITHOUT_TENSORFLOW": "1",
    "HOROVOD_WITHOUT_MXNET": "1",
    "CMAKE_POLICY_VERSION_MINIMUM": "3.5",  # CMake 4 refuses the bundled Gloo otherwise
    "CXXFLAGS": " ".join([os.environ.get("CXXFLAGS", ""), *FLAGS]),
    "MAKEFLAGS": f"-j{min(os.cpu_count() or 1, 8)}",
}


def install_horovod() -> None:
    """Install Horovod into this environment, building it if the cache has no wheel that fits."""
    target = f"torch{version('torch')}-{sys.implementation.cache_tag}-{platform.machine()}"
    wheels = cache_folder() / f"horovod-{RELEASE}-{target}"
    wheels.mkdir(parents=True, exist_ok=True)
    log = wheels / "build.log"
    if not any(wheels.glob("*.whl")):
        if absent := missing("c++", "cmake"):
            raise UserError(absent)
        with step("Building Horovod (once, about 5 minutes)"):
            _build(wheels, log)
    with step("Installing Horovod"):
        _pip(log, "install", "--no-deps", "--force-reinstall", next(wheels.glob("*.whl")))


def _build(wheels: Path, log: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        pinned = scratch / "horovod.txt"
        pinned.write_text(f"horovod=={RELEASE} --hash=sha256:{SHA256}\n")
        options = ("--no-deps", "--no-build-isolation")
        _pip(log, "download", *options, "--no-binary=horovod", "-r", pinned, "-d", scratch)
        shutil.unpack_archive(scratch / f"horovod-{RELEASE}.tar.gz", scratch)
        source = scratch / f"horovod-{RELEASE}"
        for name, standard in CXX_STANDARDS.items():
            script = source / name
            setting = f"CMAKE_CXX_STANDARD {standard}"
            script.write_text(re.sub(r"CMAKE_CXX_STANDARD \d+", setting, script.read_text()))
        _pip(log, "wheel", *options, "-w", scratch, source)
        wheel = next(scratch.glob("*.whl"))
        # A rename, so that an interrupted copy is never taken for a wheel.
        Path(shutil.copy(wheel, wheels / "partial")).rename(wheels / wheel.name)


def _pip(log: Path, *arguments: str | Path) -> None:
    with log.open("a") as output:
        result = subprocess.run(
            [sys.executable, "-m", "pip", *arguments],
            env=os.environ | BUILD_ENVIRONMENT,
            stdout=output,
            stderr=subprocess.STDOUT,
        )
    if result.returncode:
        raise UserError(
            f"`pip {arguments[0]}` failed for Horovod. The cause is at the end of {log}."
        )

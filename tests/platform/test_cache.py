"""Copies of remote folders, here of fsspec's file system in memory."""

import subprocess
import sys
import tempfile
import uuid

import pytest
from upath import UPath

from patent_spark.platform.files import local_copy, new_folder, write_bytes
from patent_spark.platform.prerequisites import cache_folder
from patent_spark.platform.storage import remove_folder

MEBIBYTE = bytes(1 << 20)


@pytest.fixture
def remote_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("PATENT_SPARK_CACHE", str(tmp_path))

    def make(*names):
        folder = UPath(f"memory://{uuid.uuid4().hex}")
        with new_folder(folder) as partial:
            for name in names:
                write_bytes(partial / name, MEBIBYTE)
        return folder

    return make


def test_a_copy_has_the_files_of_every_subfolder(remote_folder):
    copy = local_copy(remote_folder("index", "parts/rows"))
    assert sorted(entry.name for entry in copy.iterdir()) == ["finished", "index", "parts"]
    assert (copy / "parts/rows").read_bytes() == MEBIBYTE


def test_a_full_cache_drops_its_oldest_copies_that_are_not_in_use(
    remote_folder, tmp_path, monkeypatch
):
    monkeypatch.setenv("PATENT_SPARK_CACHE_GIB", str(3.5 / 1024))
    oldest_but_in_use = local_copy(remote_folder("a"))
    script = """
import sys
from pathlib import Path
from patent_spark.platform.cache import cached_copy
from patent_spark.platform.files import write_bytes
cached_copy(Path.cwd(), sys.argv[1], lambda copy: write_bytes(copy / "a", bytes(1 << 20)))
"""
    for name in ("first", "second", "first", "third"):
        subprocess.run([sys.executable, "-c", script, name], check=True)
    kept = {entry.name for entry in (tmp_path / "copies").iterdir()}
    assert kept == {"lock", oldest_but_in_use.name, "first", "third"}


def test_a_long_lived_process_lets_go_of_what_the_workspace_has_replaced(
    remote_folder, monkeypatch
):
    monkeypatch.setenv("PATENT_SPARK_CACHE_GIB", "0")
    replaced, current = remote_folder("a"), remote_folder("a")
    copies = [local_copy(replaced), local_copy(current)]
    remove_folder(replaced)
    copies.append(local_copy(remote_folder("a")))
    assert [copy.exists() for copy in copies] == [False, True, True]


def test_without_a_writable_home_the_cache_is_a_private_temporary_folder(tmp_path, monkeypatch):
    for name in ("PATENT_SPARK_CACHE", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", "/dev/null")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    assert (cache_folder().parent, cache_folder().stat().st_mode & 0o777) == (tmp_path, 0o700)

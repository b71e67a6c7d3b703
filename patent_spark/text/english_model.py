"""Installs spaCy's English model, which is no requirement because pip's index does not have it."""

import importlib
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from importlib.util import find_spec
from pathlib import Path

from patent_spark.errors import UserError
from patent_spark.platform.console import step

NAME, RELEASE = "en_core_web_sm", "3.8.0"
MISSING = (
    "Missing spaCy's English model: run `python -m patent_spark.text.english_model` or `conda "
    f"install -c conda-forge spacy-model-{NAME}` in patent-spark's environment on every machine."
)


def require_english_model() -> None:
    """A job installs nothing: it would change the driver's environment, and no executor's."""
    if not find_spec(NAME):
        raise UserError(MISSING)


def install_english_model() -> None:
    """From conda-forge if a conda client is at hand, and otherwise by spaCy's own download."""
    if find_spec(NAME):
        return
    conda = next(filter(shutil.which, ("micromamba", "mamba", "conda")), None)
    with step("Installing spaCy's English model (once, 13 MB)"):
        if not (conda and _copied_from_conda(conda)):
            _succeeds(sys.executable, "-m", "spacy", "download", f"{NAME}-{RELEASE}", "--direct")
    importlib.invalidate_caches()
    require_english_model()


def _copied_from_conda(conda: str) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        options = ("--yes", "--no-deps", "--prefix", f"{scratch}/model", "--channel", "conda-forge")
        if not _succeeds(conda, "create", *options, f"spacy-model-{NAME}={RELEASE}"):
            return False
        for record in Path(scratch).rglob(f"{NAME}-{RELEASE}.dist-info"):
            installed = Path(sysconfig.get_path("purelib"))
            try:
                # The package takes its name last, so that half a copy is never taken for it.
                for folder in (record, record.with_name(NAME)):
                    shutil.copytree(folder, installed / f".{folder.name}", dirs_exist_ok=True)
                    (installed / f".{folder.name}").replace(installed / folder.name)
            except OSError as error:
                raise UserError(f"{MISSING} Installing it failed: {error}") from None
            return True
    return False


def _succeeds(*command: str) -> bool:
    return subprocess.run(command, capture_output=True).returncode == 0


if __name__ == "__main__":
    try:
        install_english_model()
    except UserError as error:
        sys.exit(str(error))

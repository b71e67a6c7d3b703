import os
from pathlib import Path

import pytest
from hypothesis import settings

from patent_spark.platform.spark import spark_session
from patent_spark.platform.workspace import Workspace
from tests.support import command, copy_of

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ["PYTHONPATH"] = str(Path(__file__).parents[1])  # workers import tests.support
os.environ.pop("MLFLOW_TRACKING_URI", None)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

STUDY = {"split__test_from": "2017-01-01", "train__max_epochs": 4, "evaluate__resamples": 100}


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    return spark_session(tmp_path_factory.mktemp("logs") / "spark.log")


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "workspace")


@pytest.fixture(scope="session")
def real_data():
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("PATENT_SPARK_REAL_DATA", default))
    if not folder.is_dir():
        pytest.skip("the real records are absent: set PATENT_SPARK_REAL_DATA to their folder")
    return folder


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("simulated") / "corpus"
    sizes = {"simulate__patents": 4000, "simulate__license_rate": 0.15}
    assert command("simulate", folder, workspace=Workspace(folder.parent), **sizes) == 0
    return folder


@pytest.fixture(scope="session")
def run_study():
    return lambda *paths, workspace, **more: command(
        "run", *paths, workspace=workspace, **STUDY | more
    )


@pytest.fixture(scope="session")
def studied(spark, corpus, run_study, tmp_path_factory):
    """A workspace after a whole run. Tests only read it."""
    workspace = Workspace(tmp_path_factory.mktemp("a study") / "workspace")
    assert run_study(corpus, workspace=workspace) == 0
    return workspace


@pytest.fixture
def copied(studied, tmp_path):
    """The same, for a test that changes it."""
    return copy_of(studied, tmp_path / "copied")

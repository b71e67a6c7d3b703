import os
from pathlib import Path

import pytest
from hypothesis import settings

from patent_spark.platform.spark import spark_session
from patent_spark.platform.workspace import Workspace

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ["PYTHONPATH"] = str(Path(__file__).parents[1])  # workers import tests.support
os.environ.pop("MLFLOW_TRACKING_URI", None)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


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

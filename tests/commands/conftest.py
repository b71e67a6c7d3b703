import pytest

from patent_spark.platform.workspace import Workspace
from tests.support import command

STUDY = {"split__test_from": "2017-01-01", "train__max_epochs": 4, "evaluate__resamples": 100}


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

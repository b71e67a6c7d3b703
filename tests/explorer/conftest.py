import os
import shutil

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from patent_spark.platform.workspace import Workspace
from patent_spark.settings import load_settings
from patent_spark.simulation.applications import write_applications
from tests.explorer.helpers import OWN_APPLICATIONS, OWN_PATENT, PATENT, serving
from tests.support import command

BROWSERS = ("chromium", "chromium-browser", "google-chrome")
MAC_CHROME = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"
NO_BROWSER = "Missing Chromium for the browser tests: `apt install chromium`, or Google Chrome"
SECOND_STUDY = {"split__test_from": "2017-01-01", "train__models": "cox", "evaluate__resamples": 20}


@pytest.fixture(scope="session")
def explored(studied, tmp_path_factory):
    return Workspace(shutil.copytree(studied.root, tmp_path_factory.mktemp("explored") / "w"))


@pytest.fixture(scope="session")
def started(explored, tmp_path_factory):
    limits = ("--set=serve.max_upload_mb=1", "--set=serve.max_rows=300")
    with serving(explored.root, tmp_path_factory.mktemp("server"), *limits) as server:
        yield server


@pytest.fixture(scope="session")
def earlier(started, explored, tmp_path_factory):
    """What the server said while jobs gave its workspace a new champion, and applications."""
    folder = tmp_path_factory.mktemp("records")
    pd.DataFrame([OWN_PATENT]).to_csv(folder / "patents.csv", index=False)
    pd.DataFrame(OWN_APPLICATIONS).to_csv(folder / "applications.csv", index=False)
    simulated = load_settings(None, ["simulate.applications=500"]).simulate
    write_applications(folder / "simulated.parquet", simulated)

    def run(*stages):
        for stage in stages:
            assert command(*stage.split(" ", 1), workspace=explored, **SECOND_STUDY) == 0
        return started.home_after_a_job()

    said = {"home": run(), "firms": started.http.get("/firms")}
    said["draft"] = started.http.post("/api/draft", json={"title": "A valve"}).json()
    portfolio = {
        "file": ("ours.txt", f"{PATENT}\n{said['home']['licensing']['highest'][0]['patent_id']}")
    }
    said["upload"] = started.http.post("/api/shortlist", files=portfolio).json()
    said["before_promotion"] = run(f"ingest {folder}", "label", "features", "train", "evaluate")
    assert command("patentability", workspace=explored, patentability__folds=2) == 0
    run("promote", "score")
    return said


@pytest.fixture(scope="session")
def server(started, earlier):
    return started


@pytest.fixture(scope="session")
def empty(tmp_path_factory):
    folder = tmp_path_factory.mktemp("empty")
    with serving(folder / "workspace", folder) as server:
        yield server


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, (*BROWSERS, MAC_CHROME))), None)
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(NO_BROWSER)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])


@pytest.fixture
def page(browser, server):
    """Whatever a test does with it, nothing may be asked of another host, or be refused."""
    page, asked, complaints = browser.new_page(base_url=server.url), [], []
    page.set_default_timeout(120_000)
    page.on("request", lambda request: asked.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    yield page
    page.close()
    assert asked and all(url.startswith("http://127.0.0.1:") for url in asked)
    assert not [text for text in complaints if "status of 4" not in text]

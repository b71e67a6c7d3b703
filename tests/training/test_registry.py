"""The registry's calls, through MLflow's own Unity Catalog client and through a database.

Unity Catalog itself runs only on Databricks. The server here keeps to its published rules.
"""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest
from mlflow.models import Model
from mlflow.utils._unity_catalog_oss_utils import parse_model_name

from patent_spark.licensing.study import model_name
from patent_spark.settings import load_settings
from tests.support import command
from training.licensing.registry import SIGNATURE
from training.lifecycle import registry
from training.lifecycle.tracking import tracking


class UnityCatalog(BaseHTTPRequestHandler):
    def answer(self):
        url, body = urlsplit(self.path), self.rfile.read(int(self.headers["Content-Length"] or 0))
        asked = json.loads(body) if self.command == "POST" else dict(parse_qsl(url.query))
        try:
            status, reply = 200, self.reply("/".join(url.path.split("/")[-2:]), asked) or {}
        except KeyError:
            status, reply = 404, {"error_code": "RESOURCE_DOES_NOT_EXIST"}
        except AssertionError:
            status, reply = 400, {"error_code": "INVALID_PARAMETER_VALUE", "message": str(asked)}
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    do_GET = do_POST = do_PUT = answer

    def reply(self, call, asked):
        models, name = self.server.models, asked.get("name")
        for tag in [asked] if "key" in asked else asked.get("tags", []):
            assert not re.search(r"[.,\-=/:]", tag["key"]) and len(tag["value"]) <= 256
        match call, self.command:
            case "registered-models/create", _:
                assert name.count(".") == 2 and name not in models
                models[name] = {"aliases": {}, "versions": {}}
            case "registered-models/get", _:
                aliases = [{"alias": a, "version": v} for a, v in models[name]["aliases"].items()]
                return {"registered_model": {"name": name, "aliases": aliases}}
            case "registered-models/search", _:  # one model a page
                at = int(asked.get("page_token", 0))
                more = {"next_page_token": str(at + 1)} if at + 1 < len(models) else {}
                return {"registered_models": [{"name": list(models)[at]}], **more}
            case "registered-models/alias", "POST":
                models[name]["aliases"][asked["alias"]] = asked["version"]
            case "registered-models/alias", "GET":
                number = models[name]["aliases"][asked["alias"]]
                return {"model_version": models[name]["versions"][number]}
            case "model-versions/create", _:
                number = str(len(models[name]["versions"]) + 1)
                kept = {key: asked[key] for key in ("name", "run_id", "tags")}
                models[name]["versions"][number] = kept | {"version": number, "status": "READY"}
                return {"model_version": models[name]["versions"][number]}
            case "model-versions/get" | "model-versions/finalize", _:
                return {"model_version": models[name]["versions"][asked["version"]]}
            case "model-versions/set-tag", _:
                tag = {"key": asked["key"], "value": asked["value"]}
                models[name]["versions"][asked["version"]]["tags"].append(tag)
            case "model-versions/search", _:
                versions = models[parse_model_name(asked["filter"])]["versions"]
                return {"model_versions": list(versions.values())}
            case "model-versions/generate-temporary-credentials", _:
                return {"credentials": {"storage_mode": "DEFAULT_STORAGE"}}
            case "fs/create-upload-url", _:
                return {"url": f"http://127.0.0.1:{self.server.server_port}/upload"}

    def log_message(self, *_):
        pass


@pytest.fixture
def unity_catalog(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), UnityCatalog) as server:
        server.models = {"other.team.model": {}}
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("MLFLOW_REGISTRY_URI", "databricks-uc")
        monkeypatch.setenv("MLFLOW_ENABLE_DB_SDK", "false")
        monkeypatch.setenv("DATABRICKS_HOST", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("DATABRICKS_TOKEN", "none")
        yield
        server.shutdown()


def test_versions_are_registered_found_and_promoted_in_unity_catalog(
    unity_catalog, workspace, tmp_path
):
    name = model_name("sale", load_settings(None, ["registry.namespace=ml.patents"]))
    (source := tmp_path / "model").mkdir()
    Model(signature=SIGNATURE).save(source / "MLmodel")
    with tracking(workspace) as tracker:
        assert registry.champion_version(tracker, name) is None
        assert registry.version_of_run(tracker, name, "first") is None
        for number, run in enumerate(("first", "second")):
            tags = registry.table_tags({"patents": f"id@{number}"})
            version = registry.add_version(tracker, name, str(source), run, tags, "")
            registry.set_tag(tracker, version, "reasons", "A long reason. " * 100)
            registry.set_champion(tracker, version)

        champion = registry.champion_version(tracker, name)
        assert (champion.name, champion.version) == ("ml.patents.patent-spark-sale", "2")
        assert champion.tags[registry.REPLACED] == "1"
        assert registry.version_of_run(tracker, name, "first").tags["table_patents"] == "id@0"
        tables = [registry.tables_of(version) for version in registry.own_versions(tracker)]
        assert tables == [{"patents": "id@0"}, {"patents": "id@1"}]


def test_unity_catalog_with_no_namespace_is_refused_before_any_work(
    unity_catalog, workspace, capsys
):
    assert command("run", "anywhere", workspace=workspace) == 1
    assert "--set registry.namespace=CATALOG.SCHEMA" in capsys.readouterr().err


def test_the_table_tags_of_earlier_releases_are_read(workspace):
    with tracking(workspace) as tracker:
        registry.add_version(tracker, "patent-spark-sale", "x", None, {"table.patents": "a@3"}, "")
        (version,) = registry.own_versions(tracker)
    assert registry.tables_of(version) == {"patents": "a@3"}

"""Models and their alias `champion` in MLflow's registry.

The calls keep to what Unity Catalog accepts. It searches for models with no filter, and for
versions by the model's exact name alone. Its search results have no tags or aliases, and a tag's
key may hold no dot.
"""

import re
import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from importlib.metadata import version
from pathlib import Path
from types import ModuleType
from typing import Any

import mlflow
import pandas as pd
from mlflow.exceptions import MlflowException
from mlflow.models import ModelSignature

import patent_spark
from patent_spark.errors import UserError
from patent_spark.platform.workspace import Workspace
from training.lifecycle.tracking import UNITY_CATALOG, Tracker, registry_uri

CHAMPION = "champion"
REPLACED = "replaced_version"  # a tag
TABLE_TAG = re.compile(r"table[_.](\w+)")  # versions from earlier releases have the dot
UNITY_CATALOG_TAG_CHARACTERS = 256
NOT_FOUND = ("RESOURCE_DOES_NOT_EXIST", "NOT_FOUND")
TRANSFORMER_REQUIREMENTS = ("pydantic", "pyyaml", "sentence-transformers", "transformers")


def log_model(
    tracker: Tracker,
    run_id: str,
    name: str,
    loader: ModuleType,
    bundle: Path,
    signature: ModelSignature,
    requirements: Iterable[str],
    about: Mapping[str, Any],
    example: pd.DataFrame | None = None,
) -> str:
    """Store `bundle` with the code that loads it as the run's artifact `name`, and give its URI."""
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*An input example was not provided")
        mlflow.pyfunc.save_model(
            Path(scratch, "model"),
            loader_module=loader.__name__,
            data_path=str(bundle),
            code_paths=list(patent_spark.__path__),
            signature=signature,
            input_example=example,
            pip_requirements=[f"{own}=={version(own).partition('+')[0]}" for own in requirements],
            metadata=about,
        )
        tracker.client.log_artifacts(run_id, str(Path(scratch, "model")), name)
    return f"{tracker.client.get_run(run_id).info.artifact_uri}/{name}"


def check_registry(workspace: Workspace, name: str) -> None:
    """Refuse a registry that cannot keep the model `name`, without calling it."""
    uri = registry_uri(workspace)
    if uri.startswith("uc:"):
        raise UserError(
            "MLflow has no aliases or tags in the open-source Unity Catalog, so it can keep no "
            "champion there. Set MLFLOW_REGISTRY_URI to an MLflow server or to databricks-uc."
        )
    if uri.startswith(UNITY_CATALOG) and name.count(".") != 2:
        raise UserError(
            f"Unity Catalog needs a catalog and a schema for the model {name}. Give them with "
            "--set registry.namespace=CATALOG.SCHEMA."
        )


def table_tags(tables: Mapping[str, str]) -> dict[str, str]:
    """The tags that record the `tables` (name: identity) on which a version was trained."""
    return {f"table_{table}": identity for table, identity in tables.items()}


def tables_of(version: Any) -> dict[str, str]:
    """The tables that a version's tags record."""
    matches = ((TABLE_TAG.fullmatch(key), value) for key, value in version.tags.items())
    return {match[1]: identity for match, identity in matches if match}


def own_versions(tracker: Tracker) -> Iterator[Any]:
    """Every version of this program's models, in any namespace, with its tags."""
    for model in _all_pages(tracker.client.search_registered_models):
        if model.name.rpartition(".")[2].startswith("patent-spark-"):
            for found in _search_versions(tracker, model.name):
                yield tracker.client.get_model_version(model.name, found.version)


def version_of_run(tracker: Tracker, name: str, run_id: str) -> Any:
    """The version that a run has registered under `name`, or None."""
    for found in _search_versions(tracker, name) if _registered_model(tracker, name) else ():
        # Unity Catalog keeps a version whose upload was cut short, but it is never ready.
        if found.run_id == run_id and found.status == "READY":
            return tracker.client.get_model_version(name, found.version)
    return None


def add_version(
    tracker: Tracker, name: str, source: str, run_id: str, tags: Mapping[str, Any], meaning: str
) -> Any:
    """A new version of the model `name`, which is made if need be."""
    if not _registered_model(tracker, name):
        tracker.client.create_registered_model(name, description=meaning)
    return tracker.client.create_model_version(name, source, run_id, tags=tags)


def champion_version(tracker: Tracker, name: str) -> Any:
    """The version that has the alias, or None."""
    model = _registered_model(tracker, name)
    if not model or CHAMPION not in model.aliases:
        return None
    return tracker.client.get_model_version_by_alias(name, CHAMPION)


def replaced_version(tracker: Tracker, version: Any) -> Any:
    """The champion whose place `version` took. None if there was none, or it has been deleted."""
    number = version.tags.get(REPLACED)
    if number not in [str(found.version) for found in _search_versions(tracker, version.name)]:
        return None
    return tracker.client.get_model_version(version.name, number)


def set_champion(tracker: Tracker, version: Any) -> None:
    """Make `version` the champion, and note on it which one `rollback` returns to."""
    former = champion_version(tracker, version.name)
    if former and str(former.version) != str(version.version):
        set_tag(tracker, version, REPLACED, str(former.version))
    tracker.client.set_registered_model_alias(version.name, CHAMPION, version.version)


def set_tag(tracker: Tracker, version: Any, key: str, value: str) -> None:
    """Tag a version. For Unity Catalog, a long value is cut short."""
    if registry_uri(tracker.workspace).startswith(UNITY_CATALOG):
        value = value[:UNITY_CATALOG_TAG_CHARACTERS].strip()
    tracker.client.set_model_version_tag(version.name, version.version, key, value)


def _registered_model(tracker: Tracker, name: str) -> Any:
    check_registry(tracker.workspace, name)
    try:
        return tracker.client.get_registered_model(name)
    except MlflowException as error:
        if error.error_code in NOT_FOUND:
            return None
        raise


def _search_versions(tracker: Tracker, name: str) -> Iterator[Any]:
    return _all_pages(partial(tracker.client.search_model_versions, f"name = '{name}'"))


def _all_pages(search: Callable[..., Any]) -> Iterator[Any]:
    page = search()
    yield from page
    while page.token:
        page = search(page_token=page.token)
        yield from page

"""Models and their alias `champion` in MLflow's registry."""

import tempfile
import warnings
from collections.abc import Iterable, Mapping
from importlib.metadata import version
from pathlib import Path
from types import ModuleType
from typing import Any

import mlflow
import pandas as pd
from mlflow.models import ModelSignature

import patent_spark
from training.tracking import Tracker

CHAMPION = "champion"
REPLACED = "replaced_version"  # a tag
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


def version_of_run(tracker: Tracker, name: str, run_id: str) -> Any:
    """The version that a run has registered under `name`, or None."""
    found = tracker.client.search_model_versions(f"name = '{name}' AND run_id = '{run_id}'")
    return found[0] if found else None


def add_version(
    tracker: Tracker, name: str, source: str, run_id: str, tags: Mapping[str, Any], meaning: str
) -> Any:
    """A new version of the model `name`, which is made if need be."""
    if not tracker.client.search_registered_models(f"name = '{name}'"):
        tracker.client.create_registered_model(name, description=meaning)
    return tracker.client.create_model_version(name, source, run_id, tags=tags)


def champion_version(tracker: Tracker, name: str) -> Any:
    """The version that has the alias, or None."""
    models = tracker.client.search_registered_models(f"name = '{name}'")
    if not models or CHAMPION not in models[0].aliases:
        return None
    return tracker.client.get_model_version_by_alias(name, CHAMPION)


def crown(tracker: Tracker, version: Any) -> None:
    """Make `version` the champion, and note on it which one `rollback` returns to."""
    former = champion_version(tracker, version.name)
    if former and str(former.version) != str(version.version):
        tracker.client.set_model_version_tag(
            version.name, version.version, REPLACED, former.version
        )
    tracker.client.set_registered_model_alias(version.name, CHAMPION, version.version)

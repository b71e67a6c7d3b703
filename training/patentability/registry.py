"""Logs a study to MLflow, and registers each of its models with the alias `champion`."""

import json
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mlflow.models import ModelSignature
from mlflow.types import ColSpec, Schema
from mlflow.types.schema import AnyType

from patent_spark.patentability import predictor
from patent_spark.patentability.names import BEST, MODELS
from patent_spark.platform.files import write_json
from patent_spark.platform.provenance import Provenance
from patent_spark.records.schemas import APPLICATIONS
from training.lifecycle.registry import (
    TRANSFORMER_REQUIREMENTS,
    add_version,
    log_model,
    set_champion,
    table_tags,
    version_of_run,
)
from training.lifecycle.tracking import Tracker

REQUIREMENTS = (
    "mlflow", "numpy", "pandas", "pyarrow", "safetensors", "scipy", "xxhash", "spacy", "ja-ginza",
)  # fmt: skip
SIGNATURE = ModelSignature(
    Schema([ColSpec(AnyType(), name, required=False) for name in APPLICATIONS]),
    Schema([ColSpec("double", "score"), ColSpec("string", "contributions")]),
)
MEANING = "The probability that an application is granted, with each feature's contribution."


def register_study(
    tracker: Tracker,
    chosen_name: str,
    folder: Path,
    provenance: Provenance,
    metrics: Mapping[str, Any],
) -> tuple[str, dict[str, int]]:
    """The run and the registered versions. A second call registers nothing new."""
    run_id = _run(tracker, provenance, metrics)
    tags = {"data": "simulated" if metrics["simulated"] else "real"}
    tags |= table_tags(provenance.inputs)
    names = {f"{chosen_name}-{model}": model for model in MODELS}
    versions, sources = {}, {}
    for name, model in (names | {chosen_name: metrics["chosen_model"]}).items():
        if not (version := version_of_run(tracker, name, run_id)):
            about = tags | {"model": model}
            if model not in sources:
                sources[model] = _log(tracker, run_id, folder, about)
            version = add_version(tracker, name, sources[model], run_id, about, MEANING)
        set_champion(tracker, version)
        versions[name] = int(version.version)
    tracker.client.set_terminated(run_id)
    return run_id, versions


def _run(tracker: Tracker, provenance: Provenance, metrics: Mapping[str, Any]) -> str:
    wanted = f"tags.patentability_recipe = '{provenance.recipe}'"
    if found := tracker.client.search_runs([tracker.experiment_id], wanted):
        return str(found[0].info.run_id)
    run_id = tracker.start_run(
        "patentability", provenance.settings, provenance.inputs, metrics["simulated"]
    )
    tracker.log_metrics(
        run_id,
        (
            (f"{model}.{scheme}.{name}", value, 0)
            for model, schemes in (metrics["models"] | {"baseline": metrics["baseline"]}).items()
            for scheme, figures in schemes.items()
            for name, value in figures.items()
            if name != "calibration"
        ),
    )
    tracker.client.set_tag(run_id, "patentability_recipe", provenance.recipe)
    return run_id


def _log(tracker: Tracker, run_id: str, folder: Path, tags: dict[str, str]) -> str:
    """A bundle with one model, and the encoder only if that model uses it."""
    model = tags["model"]
    about = json.loads((folder / predictor.ABOUT_FILE).read_text()) | {"models": [model]}
    about["embedding_width"] *= model == BEST
    with tempfile.TemporaryDirectory() as scratch:
        bundle, needs = Path(scratch, "bundle"), list(REQUIREMENTS)
        write_json(bundle / predictor.ABOUT_FILE, about)
        for name in (f"{model}.npz", predictor.WORD_AGES_FILE):
            shutil.copy(folder / name, bundle)
        if about["embedding_width"]:
            shutil.copytree(folder / predictor.ENCODER_FOLDER, bundle / predictor.ENCODER_FOLDER)
            needs += TRANSFORMER_REQUIREMENTS
        return log_model(tracker, run_id, model, predictor, bundle, SIGNATURE, needs, tags)

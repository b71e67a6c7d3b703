"""The registered model `patent-spark-EVENT` and its alias `champion`."""

import shutil
import tempfile
from importlib.metadata import packages_distributions
from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema
from mlflow.types.schema import AnyType

from patent_spark.licensing.features.featuriser import Featuriser, featuriser_file
from patent_spark.licensing.horizons import PROBABILITY_COLUMNS
from patent_spark.licensing.study import Study, model_folder, model_name
from patent_spark.licensing.term import STATUS_COLUMNS
from patent_spark.platform.files import is_finished, new_folder
from patent_spark.platform.workspace import Workspace
from patent_spark.records.schemas import PATENTS
from patent_spark.settings import Settings
from training.lifecycle.registry import (
    TRANSFORMER_REQUIREMENTS,
    add_version,
    log_model,
    table_tags,
    version_of_run,
)
from training.lifecycle.tracking import Tracker, tracking

REQUIREMENTS = ("mlflow", "numpy", "pandas", "pyarrow", "safetensors", "scipy", "torch", "xxhash")


# Every column may be missing or null. MLflow's exact types would refuse the frames that users
# really have: counts as floats with gaps, lists as arrays, dates as text.
SIGNATURE = ModelSignature(
    Schema([ColSpec(AnyType(), name, required=False) for name in (*PATENTS, *STATUS_COLUMNS)]),
    Schema([ColSpec("double", name) for name in PROBABILITY_COLUMNS]),
    ParamSchema([ParamSpec("as_of", "string", "")]),
)


EXAMPLE = {
    "abstract": "A valve that recovers heat from exhaust gas.",
    "cpc": ["F01N5/02"],
    "assignees": ["Example Corp."],
    "claim_count": 20,
    "citation_count": 12,
}


def register(workspace: Workspace, settings: Settings, tracker: Tracker, study: Study) -> Any:
    """The version that holds the study's best model. A second call registers nothing new."""
    name = model_name(study.provenance.event, settings)
    run_id = study.models[study.best].run_id
    if existing := version_of_run(tracker, name, run_id):
        return existing
    labels = study.provenance.labels
    about = {
        "model": study.best,
        "event": study.provenance.event,
        "origin": study.provenance.origin,
        "data": "simulated" if labels.simulated else "real",
        **table_tags(study.provenance.tables),
        "test_from": str(labels.timeline.test_from),
        "meaning": "probabilities of a recorded event",
    }
    source = _log_model(workspace, tracker, study, run_id, about)
    meaning = "The probability of a recorded event within 1, 3 and 5 years."
    return add_version(tracker, name, source, run_id, about, meaning)


def workspace_bundle(workspace: Workspace, model_version: Any) -> Path:
    """The version's fitted state, fetched into the workspace, where executors can read it too."""
    folder = (
        workspace.root
        / "champions"
        / f"{model_version.name}-{model_version.version}-{model_version.run_id}"
    )
    if not is_finished(folder):
        with (
            tracking(workspace) as tracker,
            tempfile.TemporaryDirectory() as scratch,
            new_folder(folder) as partial,
        ):
            fetched = tracker.client.download_artifacts(
                model_version.run_id, "model/data/bundle", scratch
            )
            shutil.copytree(fetched, partial, dirs_exist_ok=True)
    return folder


def _xgboost() -> list[str]:
    """It has a package of its own for CPUs."""
    return list(packages_distributions()["xgboost"][:1])


def _log_model(
    workspace: Workspace, tracker: Tracker, study: Study, run_id: str, about: dict[str, Any]
) -> str:
    from patent_spark.licensing import predictor
    from patent_spark.licensing.history.stage import current_history

    featuriser = featuriser_file(workspace, study.provenance.featuriser)
    encoder = Featuriser.load(featuriser).encoder
    history = current_history(workspace, Settings())
    needs = [*REQUIREMENTS, *(_xgboost() if study.best == "boosted" else ())]
    if encoder and study.provenance.settings["text.encoder"] != "lsa":
        needs += TRANSFORMER_REQUIREMENTS
    with tempfile.TemporaryDirectory() as scratch:
        bundle = Path(scratch, "bundle")
        encoder_folder = workspace.root / "encoders" / encoder if encoder else None
        model = model_folder(workspace, study.provenance, study.best)
        rates = study.provenance.labels.model_dump(mode="json", include={"lapse_rates"})
        predictor.write_bundle(bundle, model, featuriser, encoder_folder, history, about | rates)
        example = pd.DataFrame([EXAMPLE])
        return log_model(
            tracker, run_id, "model", predictor, bundle, SIGNATURE, needs, about, example
        )

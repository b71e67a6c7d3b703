"""Fits the models of a study, and records it in MLflow."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from patent_spark.licensing.features.featuriser import Featuriser, featuriser_file
from patent_spark.licensing.labels.funnel import require_enough_events
from patent_spark.licensing.labels.summary import FeaturesProvenance, current_labels
from patent_spark.licensing.study import ModelRun, Study, StudyProvenance, model_folder
from patent_spark.platform.arrays import day_number
from patent_spark.platform.console import step
from patent_spark.platform.files import is_finished
from patent_spark.platform.provenance import pin
from patent_spark.platform.stages import STUDY
from patent_spark.platform.storage import remove_folder
from patent_spark.platform.workspace import Workspace
from patent_spark.settings import Settings
from training.licensing.models import uses_history
from training.lifecycle.tracking import Tracker, tracking

if TYPE_CHECKING:
    from training.licensing.origin_sample import OriginSample

TRAINED_ON = ("patents", "conveyances", "survival", "features")


def train_study(workspace: Workspace, settings: Settings) -> Study:
    """The study for the current features and settings. Models that are already fitted are kept."""
    require_enough_events(current_labels(workspace, settings))
    commits = {name: pin(workspace, name, settings) for name in TRAINED_ON}
    features = FeaturesProvenance.of(commits["features"])
    provenance = StudyProvenance(
        **dict(STUDY.provenance(settings, {"features": commits["features"]})),
        labels=features.labels,
        featuriser=features.featuriser,
        features_version=commits["features"].version,
        tables={name: f"{c.table_id}@{c.version}" for name, c in commits.items()},
    )
    # Opened before the fit, so that a server that is down costs nothing.
    with tracking(workspace) as tracker:
        study = Study.latest(workspace)
        if study and study.provenance.recipe == provenance.recipe and tracker.has_run(study.run_id):
            return study
        _fit_missing_models(workspace, settings, provenance)
        study = _record(workspace, tracker, provenance)
    study.save(workspace)
    return study


def training_summary(workspace: Workspace, study: StudyProvenance, name: str) -> dict[str, Any]:
    """The validation C-index, seconds and history of a fitted model."""
    return dict(json.loads((model_folder(workspace, study, name) / "training.json").read_text()))


def _fit_missing_models(workspace: Workspace, settings: Settings, study: StudyProvenance) -> None:
    from training.distributed.launch import Workers
    from training.licensing.worker import TrainingTask
    from training.streaming.plan import split_files

    folders = {name: model_folder(workspace, study, name) for name in settings.train.models}
    missing = {name: folder for name, folder in folders.items() if not is_finished(folder)}
    if not missing:
        return
    shape = Featuriser.load(featuriser_file(workspace, study.featuriser)).shape
    table, version = workspace.table("features"), study.features_version
    train, validation = (split_files(table, version, name) for name in ("train", "validation"))
    sample_folder = model_folder(workspace, study, "origin-sample")
    sample = None
    if any(map(uses_history, missing)):
        sample = _write_origin_sample(workspace, settings, study, sample_folder)
    # The default count stays out of the recipe: a rerun on other executors must find this work.
    workers = Workers.of(workspace, settings.train, len(train.events) + len(train.censored))
    task = TrainingTask(settings, shape, train, validation, missing, sample)
    task.run(workers, lambda: table.read(workspace.spark, version))
    remove_folder(sample_folder)


def _write_origin_sample(
    workspace: Workspace, settings: Settings, study: StudyProvenance, folder: Path
) -> OriginSample:
    from patent_spark.licensing.history.stage import current_history
    from training.licensing.origin_sample import OriginSample, sample_at_origin, write_in_order

    history, timeline = current_history(workspace, settings), study.labels.timeline
    features = workspace.table("features").read(workspace.spark, study.features_version)
    with step("Sampling patents of every year"):
        sample = sample_at_origin(
            features, study.labels.patents, history, study.origin, timeline.data_end
        )
        file = write_in_order(sample, folder)
    return OriginSample(
        file, day_number(timeline.training_end(study.settings["split.point_in_time"]))
    )


def _record(workspace: Workspace, tracker: Tracker, study: StudyProvenance) -> Study:
    used, tables, simulated = study.settings, study.tables, study.labels.simulated
    dates = {f"timeline.{name}": day for name, day in asdict(study.labels.timeline).items() if day}
    parent = tracker.start_run(f"study of {study.event}", used | dates, tables, simulated)
    models = {}
    for name in used["train.models"]:
        summary = training_summary(workspace, study, name)
        own = {"model": name, "train.workers": summary.pop("workers")}
        run_id = tracker.start_run(name, used | dates | own, tables, simulated, parent)
        values = [
            # `dnn_3y` logs `3y_train_loss`; a model in one part logs `train_loss`.
            (f"{entry['part'].removeprefix(name)}_{key}".lstrip("_"), value, entry["step"])
            for entry in summary.pop("history")
            for key, value in entry.items()
            if key not in ("part", "step")
        ]
        tracker.log_metrics(run_id, [*values, *((key, value, 0) for key, value in summary.items())])
        tracker.client.set_terminated(run_id)
        models[name] = ModelRun(run_id=run_id, **summary)
    tracker.client.set_terminated(parent)
    return Study(provenance=study, run_id=parent, models=models)

"""Fits the models of a study, and records it in MLflow."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from patent_spark.licensing.features.featuriser import Featuriser, featuriser_file
from patent_spark.licensing.labels.funnel import require_enough_events
from patent_spark.licensing.labels.timeline import Timeline
from patent_spark.licensing.study import Study, model_folder
from patent_spark.platform.arrays import day_number
from patent_spark.platform.console import step
from patent_spark.platform.files import is_finished
from patent_spark.platform.lineage import pin, recipe
from patent_spark.platform.storage import remove_folder
from patent_spark.platform.workspace import Workspace
from patent_spark.settings import Settings
from training.licensing.models import looks_back
from training.tracking import Tracker, tracking

if TYPE_CHECKING:
    from training.licensing.origin_sample import OriginSample

TRAINED_ON = ("patents", "conveyances", "survival", "features")
SECTIONS = ("train", "network", "cox", "dnn", "cure", "boosted")


def train_study(workspace: Workspace, settings: Settings) -> Study:
    """The study for the current features and settings. Models that are already fitted are kept."""
    require_enough_events(pin(workspace, "survival", settings).stamp)
    features = pin(workspace, "features", settings)
    stamp = recipe({"features": features}, settings, *SECTIONS)
    stamp |= {key: features.stamp[key] for key in ("featuriser", "facts")}
    stamp["features_version"] = features.version
    with tracking(
        workspace
    ) as tracker:  # before the fit, so that a server that is down costs nothing
        study = Study.latest(workspace)
        if study and study.stamp["recipe"] == stamp["recipe"] and tracker.has_run(study.run_id):
            return study
        _fit_missing_models(workspace, settings, stamp)
        commits = {name: pin(workspace, name, settings) for name in TRAINED_ON}
        stamp["tables"] = tables = {
            name: f"{c.table_id}@{c.version}" for name, c in commits.items()
        }
        study = _record(workspace, tracker, stamp, tables)
    study.save(workspace)
    return study


def training_summary(workspace: Workspace, stamp: dict[str, Any], name: str) -> dict[str, Any]:
    """The validation C-index, seconds and history of a fitted model."""
    return dict(json.loads((model_folder(workspace, stamp, name) / "training.json").read_text()))


def _fit_missing_models(workspace: Workspace, settings: Settings, stamp: dict[str, Any]) -> None:
    from training.distributed.launch import Workers
    from training.licensing.worker import TrainingTask
    from training.streaming.plan import split_files

    folders = {name: model_folder(workspace, stamp, name) for name in settings.train.models}
    missing = {name: folder for name, folder in folders.items() if not is_finished(folder)}
    if not missing:
        return
    shape = Featuriser.load(featuriser_file(workspace, stamp["featuriser"])).shape
    table, version = workspace.table("features"), stamp["features_version"]
    train, validation = (split_files(table, version, name) for name in ("train", "validation"))
    sample_folder = model_folder(workspace, stamp, "origin-sample")
    sample = None
    if any(map(looks_back, missing)):
        sample = _write_origin_sample(workspace, settings, stamp, sample_folder)
    # The default count stays out of the stamp: a rerun on other executors must find this work.
    workers = Workers.of(workspace, settings.train, len(train.events) + len(train.censored))
    task = TrainingTask(settings, shape, train, validation, missing, sample)
    task.run(workers, lambda: table.read(workspace.spark, version))
    remove_folder(sample_folder)


def _write_origin_sample(
    workspace: Workspace, settings: Settings, stamp: dict[str, Any], folder: Path
) -> "OriginSample":
    from patent_spark.licensing.history.stage import current_history
    from training.licensing.origin_sample import OriginSample, sample_at_origin, write_in_order

    history, used, facts = current_history(workspace, settings), stamp["settings"], stamp["facts"]
    features = workspace.table("features").read(workspace.spark, stamp["features_version"])
    timeline, origin = Timeline.stored(facts), used["label.origin"]
    with step("Sampling patents of every year"):
        sample = sample_at_origin(features, facts["patents"], history, origin, timeline.data_end)
        file = write_in_order(sample, folder)
    return OriginSample(file, day_number(timeline.training_end(used["split.point_in_time"])))


def _record(
    workspace: Workspace, tracker: Tracker, stamp: dict[str, Any], tables: dict[str, str]
) -> Study:
    used, simulated = stamp["settings"], stamp["facts"]["simulated"]
    dates = {f"timeline.{name}": day for name, day in stamp["facts"]["timeline"].items()}
    parent = tracker.start_run(f"study of {used['label.event']}", used | dates, tables, simulated)
    models = {}
    for name in used["train.models"]:
        summary = training_summary(workspace, stamp, name)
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
        models[name] = {"run_id": run_id, **summary}
    tracker.client.set_terminated(parent)
    return Study(stamp, parent, models)

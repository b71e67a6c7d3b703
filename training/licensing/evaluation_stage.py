"""Writes the table `predictions`, `metrics.json` and `report.html`, and logs them to MLflow."""

from typing import Any

import pyarrow as pa

from patent_spark.errors import UserError
from patent_spark.licensing.study import Study, model_folder, report_folder
from patent_spark.platform.console import step
from patent_spark.platform.files import read_json, write_bytes, write_json
from patent_spark.platform.provenance import Provenance, is_done
from patent_spark.platform.stages import METRICS, PREDICTIONS
from patent_spark.platform.workspace import Workspace
from patent_spark.settings import Settings
from training.licensing.cohort import read_cohort, read_predictions, studied_features
from training.licensing.evaluation import evaluate
from training.lifecycle.tracking import Tracker, tracking

FORMAT_VERSION = 1


def evaluate_study(workspace: Workspace, settings: Settings, study: Study) -> dict[str, Any]:
    """The content of `metrics.json`, computed unless it already describes this study."""
    _write_predictions(workspace, settings, study)
    folder = report_folder(workspace)
    provenance = METRICS.provenance(settings, {"study": study.provenance, "run": study.run_id})
    stored = read_json(folder / "metrics.json", FORMAT_VERSION)
    if stored and stored["recipe"] == provenance.recipe and (folder / "report.html").exists():
        return stored
    from training.licensing.report.page import render_report

    with step(f"Measuring, with {settings.evaluate.resamples:,} bootstrap resamples"):
        cohort = read_cohort(studied_features(workspace, study))
        models = {
            name: read_predictions(workspace.table("predictions"), name) for name in study.models
        }
        pa.default_memory_pool().release_unused()  # the rows', which Arrow would hold on to
        metrics = _header(study, provenance, settings) | evaluate(cohort, models, settings.evaluate)
        del cohort, models  # the report needs memory of its own
    with step("Writing the report"):
        page = render_report(workspace, study, metrics)
    with tracking(workspace) as tracker:
        _log(tracker, study, metrics, page)
    write_bytes(folder / "report.html", page.encode())
    write_json(folder / "metrics.json", metrics)  # last: it marks the stage as done
    return metrics


def require_tracked(tracker: Tracker, study: Study) -> None:
    """The study's runs may be in another store, if MLFLOW_TRACKING_URI has changed."""
    if not tracker.has_run(study.run_id):
        raise UserError(
            "This MLflow store does not hold the latest study. Run `patent-spark train` with the "
            "same settings: it records the fitted models again without refitting them."
        )


def _write_predictions(workspace: Workspace, settings: Settings, study: Study) -> None:
    provenance = PREDICTIONS.provenance(settings, {"study": study.provenance})
    if is_done(workspace, "predictions", provenance):
        return
    from patent_spark.licensing.history.stage import current_history
    from patent_spark.licensing.scoring.in_spark import predict_test

    features = studied_features(workspace, study)
    folders = {name: model_folder(workspace, study.provenance, name) for name in study.models}
    history, origin = current_history(workspace, settings), study.provenance.origin
    with step("Predicting the test patents"):
        predictions = predict_test(
            features.where("split = 'test'"), folders, history, origin, study.provenance.tested_on
        )
        workspace.table("predictions").overwrite(predictions, provenance)


def _header(study: Study, provenance: Provenance, settings: Settings) -> dict[str, Any]:
    labels = study.provenance.labels
    return {
        "format_version": FORMAT_VERSION,
        **provenance.as_json(),
        "simulated": labels.simulated,
        "event": study.provenance.event,
        "origin": study.provenance.origin,
        "tested_on": str(study.provenance.tested_on or "") or None,
        "best_model": study.best,
        "validation_c_index": {name: m.validation_c_index for name, m in study.models.items()},
        "resamples": settings.evaluate.resamples,
        "mlflow_run_id": study.run_id,
        "data": labels.as_json(),
    }


def _log(tracker: Tracker, study: Study, metrics: dict[str, Any], page: str) -> None:
    require_tracked(tracker, study)
    for name, figures in metrics["models"].items():
        tracker.log_metrics(study.models[name].run_id, ((k, v, 0) for k, v in figures.items()))
    best = metrics["models"][study.best]
    tracker.log_metrics(study.run_id, ((key, value, 0) for key, value in best.items()))
    tracker.client.set_tag(study.run_id, "best_model", study.best)
    tracker.client.log_text(study.run_id, page, "report.html")
    tracker.client.log_dict(study.run_id, metrics, "metrics.json")

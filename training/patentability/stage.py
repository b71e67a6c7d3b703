"""From `applications` to registered models, the table `patentability` and the report."""

import json
from pathlib import Path
from typing import Any

from patent_spark.catalogue.applications_part import catalogue_applications
from patent_spark.patentability import scores
from patent_spark.patentability.feature_table import TABLE, write_application_features
from patent_spark.patentability.names import REGISTERED_NAME, report_folder
from patent_spark.patentability.provenance import PatentabilityProvenance
from patent_spark.patentability.word_age import word_ages_file
from patent_spark.platform.arrays import open_parquet
from patent_spark.platform.console import step
from patent_spark.platform.files import is_finished, local_copy, read_json, write_bytes, write_json
from patent_spark.platform.provenance import Provenance, is_done
from patent_spark.platform.stages import PATENTABILITY
from patent_spark.platform.storage import remove_folder
from patent_spark.platform.tables import Commit
from patent_spark.platform.workspace import Workspace
from patent_spark.settings import Settings
from training.patentability.study import HELD_OUT_FILE, METRICS_FILE, write_study


def update_patentability(workspace: Workspace, settings: Settings) -> dict[str, Any]:
    """Do whichever steps are not yet done for these applications and settings; give the metrics."""
    features = write_application_features(workspace, settings)
    wanted = PATENTABILITY.provenance(settings, {TABLE: features})
    folder = workspace.root / "patentability" / f"models-{wanted.recipe}"
    reports = report_folder(workspace.root)
    if not is_finished(folder):
        write_study(workspace, features, settings.patentability, folder)
    if not is_done(workspace, scores.TABLE, wanted):
        _register_and_score(workspace, settings, features, wanted, folder)
    catalogue_applications(workspace, settings)
    metrics = read_json(reports / METRICS_FILE, 1) or {}
    # The metrics are written last, and so say whether the page is that of these models.
    if metrics.get("recipe") != wanted.recipe or not (reports / "report.html").exists():
        metrics = _write_report(workspace)
    return metrics


def _register_and_score(
    workspace: Workspace, settings: Settings, features: Commit, wanted: Provenance, folder: Path
) -> None:
    # Imported only now: MLflow takes seconds, which a run with nothing to do should not.
    from training.lifecycle.tracking import tracking
    from training.patentability.registry import register_study

    local, described = local_copy(folder), Provenance.of(features)
    metrics = json.loads((local / METRICS_FILE).read_text())
    with step("Registering the models"), tracking(workspace) as tracker:
        name = settings.registry.full_name(REGISTERED_NAME)
        run_id, versions = register_study(tracker, name, local, wanted, metrics)
    provenance = PatentabilityProvenance(
        **dict(wanted),
        folder=f"{folder.parent.name}/{folder.name}",
        applications=described.inputs["applications"],
        mlflow_run_id=run_id,
        registered_versions=versions,
        simulated=metrics["simulated"],
        chosen_model=metrics["chosen_model"],
    )
    before = workspace.table(scores.TABLE).last_commit()
    with step("Scoring every application"):
        held_out = open_parquet(local / HELD_OUT_FILE).read()
        scores.write_scores(workspace, features, held_out, provenance)
    # A reader may just be loading the previous models. The registry has all the older ones.
    kept = [folder, word_ages_file(workspace.root, described.recipe)]
    if before:
        kept.append(workspace.root / PatentabilityProvenance.of(before).folder)
    for path in set(folder.parent.iterdir()) - set(kept):
        (remove_folder if path.is_dir() else type(path).unlink)(path)


def _write_report(workspace: Workspace) -> dict[str, Any]:
    from training.patentability.report.page import render_report

    provenance = PatentabilityProvenance.of(workspace.table(scores.TABLE).current())
    folder, reports = workspace.root / provenance.folder, report_folder(workspace.root)
    metrics: dict[str, Any] = json.loads((folder / METRICS_FILE).read_text())
    metrics |= provenance.model_dump(
        include={"recipe", "settings", "mlflow_run_id", "registered_versions"}
    )
    with step("Writing the report"):
        write_bytes(reports / "report.html", render_report(workspace, metrics).encode())
        write_json(reports / METRICS_FILE, metrics)
    return metrics

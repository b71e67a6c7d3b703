"""From `applications` to registered models, the table `patentability` and the report."""

import json
from typing import Any

from patent_spark.patentability import scores
from patent_spark.patentability.catalogue import REGISTERED_NAME, report_folder
from patent_spark.patentability.feature_table import TABLE, write_application_features
from patent_spark.patentability.word_age import word_ages_file
from patent_spark.platform.arrays import open_parquet
from patent_spark.platform.console import step
from patent_spark.platform.files import is_finished, local_copy, read_json, write_bytes, write_json
from patent_spark.platform.lineage import is_done, recipe
from patent_spark.platform.storage import remove_folder
from patent_spark.platform.tables import Commit
from patent_spark.platform.workspace import Workspace
from patent_spark.settings import Settings
from training.patentability.study import HELD_OUT_FILE, METRICS_FILE, write_study


def update_patentability(workspace: Workspace, settings: Settings) -> dict[str, Any]:
    """Do whichever steps are not yet done for these applications and settings; give the metrics."""
    features = write_application_features(workspace, settings)
    stamp = recipe({TABLE: features}, settings, "patentability", "registry")
    stamp |= {"folder": f"patentability/models-{stamp['recipe']}"}
    stamp |= {"applications": features.stamp["inputs"]["applications"]}
    folder, reports = workspace.root / stamp["folder"], report_folder(workspace.root)
    if not is_finished(folder):
        write_study(workspace, features, settings.patentability, folder)
    if not is_done(workspace, scores.TABLE, stamp):
        _register_and_score(workspace, settings, features, stamp)
    metrics = read_json(reports / METRICS_FILE, 1) or {}
    # The metrics are written last, and so say whether the page is that of these models.
    if metrics.get("recipe") != stamp["recipe"] or not (reports / "report.html").exists():
        metrics = _write_report(workspace)
    return metrics


def _register_and_score(
    workspace: Workspace, settings: Settings, features: Commit, stamp: dict[str, Any]
) -> None:
    # Imported only now: MLflow takes seconds, which a run with nothing to do should not.
    from training.patentability.registry import register_study
    from training.tracking import tracking

    folder = local_copy(workspace.root / stamp["folder"])
    metrics = json.loads((folder / METRICS_FILE).read_text())
    with step("Registering the models"), tracking(workspace) as tracker:
        stamp |= register_study(
            tracker, settings.registry.full_name(REGISTERED_NAME), folder, stamp, metrics
        )
    stamp |= {name: metrics[name] for name in ("simulated", "chosen_model")}
    before = workspace.table(scores.TABLE).last_commit()
    with step("Scoring every application"):
        scores.write_scores(workspace, features, open_parquet(folder / HELD_OUT_FILE).read(), stamp)
    # A reader may just be loading the previous models. The registry has all the older ones.
    kept = [workspace.root / own["folder"] for own in (stamp, before.stamp if before else stamp)]
    kept.append(word_ages_file(workspace.root, features.stamp["recipe"]))
    for path in set(kept[0].parent.iterdir()) - set(kept):
        (remove_folder if path.is_dir() else type(path).unlink)(path)


def _write_report(workspace: Workspace) -> dict[str, Any]:
    from training.patentability.report.page import render_report

    commit = workspace.table(scores.TABLE).last_commit()
    assert commit is not None
    folder, reports = workspace.root / commit.stamp["folder"], report_folder(workspace.root)
    metrics: dict[str, Any] = json.loads((folder / METRICS_FILE).read_text())
    metrics |= {
        name: commit.stamp[name]
        for name in ("recipe", "settings", "mlflow_run_id", "registered_versions")
    }
    with step("Writing the report"):
        write_bytes(reports / "report.html", render_report(workspace, metrics).encode())
        write_json(reports / METRICS_FILE, metrics)
    return metrics

"""Keeps the table `scores` in step with a registered version."""

from typing import Any

from patent_spark.answers.building.stage import write_answers
from patent_spark.licensing.study import model_name
from patent_spark.platform.files import fingerprint
from patent_spark.platform.lineage import is_done, pin, recipe
from patent_spark.platform.workspace import Workspace
from patent_spark.settings import Settings
from training.licensing.registry import workspace_bundle


def labelled_model_name(workspace: Workspace, settings: Settings) -> str:
    """The registered model for the event that the workspace was last labelled with."""
    event = pin(workspace, "survival", settings).stamp["settings"]["label.event"]
    return model_name(event, settings)


def score_with(workspace: Workspace, settings: Settings, version: Any) -> dict[str, Any]:
    """Score the current data with `version`, unless that is done. Returns the table's stamp."""
    labels, bundle = pin(workspace, "survival", settings), workspace_bundle(workspace, version)
    facts = labels.stamp["facts"]
    stamp = recipe({"survival": labels}, settings)
    stamp |= {
        "recipe": fingerprint(stamp["recipe"], bundle.name),
        "model_name": version.name,
        "model_version": int(version.version),
        "model": version.tags["model"],
        "as_of": facts["timeline"]["data_end"],
        "simulated": facts["simulated"] or version.tags["data"] == "simulated",
    }
    if not is_done(workspace, "scores", stamp):
        from patent_spark.licensing.scores import write_scores

        write_scores(workspace, settings, bundle, stamp)
    write_answers(workspace, settings, bundle)
    return stamp


def restore_scores(workspace: Workspace, settings: Settings, version: Any) -> dict[str, Any] | None:
    """Bring back the last scores that `version` gave. None if their files have been deleted."""
    table, wanted = workspace.table("scores"), (version.name, int(version.version))
    for age, commit in enumerate(table.commits()):
        if (commit.stamp.get("model_name"), commit.stamp.get("model_version")) == wanted:
            files = table.open(commit.version).get_add_actions().column("path").to_pylist()
            if not all((table.path / name).exists() for name in files):
                return None
            if age:
                table.overwrite(workspace.read("scores", commit), commit.stamp)
            write_answers(workspace, settings, workspace_bundle(workspace, version))
            return commit.stamp
    return None

"""Keeps the table `scores` in step with a registered version."""

from pathlib import Path
from typing import Any

from patent_spark.catalogue.stage import catalogue_scores
from patent_spark.licensing.labels.summary import LabelsProvenance, current_labels
from patent_spark.licensing.scoring.provenance import ScoresProvenance
from patent_spark.licensing.study import model_name
from patent_spark.platform.provenance import is_done, pin
from patent_spark.platform.stages import ANSWERS, SCORES
from patent_spark.platform.workspace import Workspace
from patent_spark.settings import Settings
from training.licensing.registry import workspace_bundle


def labelled_model_name(workspace: Workspace, settings: Settings) -> str:
    """The registered model for the event that the workspace was last labelled with."""
    return model_name(current_labels(workspace, settings).event, settings)


def score_with(workspace: Workspace, settings: Settings, version: Any) -> ScoresProvenance:
    """Score the current data with `version`, unless that is done."""
    survival, bundle = pin(workspace, "survival", settings), workspace_bundle(workspace, version)
    labels = LabelsProvenance.of(survival).labels
    provenance = ScoresProvenance(
        **dict(SCORES.provenance(settings, {"survival": survival, "model": bundle.name})),
        model_name=version.name,
        model_version=int(version.version),
        model=version.tags["model"],
        as_of=labels.timeline.data_end,
        simulated=labels.simulated or version.tags["data"] == "simulated",
    )
    if not is_done(workspace, "scores", provenance):
        from patent_spark.licensing.scoring.stage import write_scores

        write_scores(workspace, settings, bundle, provenance)
    _serve(workspace, settings, bundle)
    return provenance


def restore_scores(
    workspace: Workspace, settings: Settings, version: Any
) -> ScoresProvenance | None:
    """Bring back the last scores that `version` gave. None if their files have been deleted."""
    table, wanted = workspace.table("scores"), (version.name, int(version.version))
    for age, commit in enumerate(commit for commit in table.commits() if commit.stamp):
        provenance = ScoresProvenance.of(commit)
        if (provenance.model_name, provenance.model_version) == wanted:
            if not all(file["path"].exists() for file in table.files(commit.version)):
                return None
            if age:
                table.overwrite(workspace.read("scores", commit), provenance)
            _serve(workspace, settings, workspace_bundle(workspace, version))
            return provenance
    return None


def _serve(workspace: Workspace, settings: Settings, bundle: Path) -> None:
    """Bring the catalogue, `comparables` and `candidates` in step with the present `scores`."""
    catalogue = catalogue_scores(workspace, settings, bundle)
    provenance = ANSWERS.provenance(
        settings, {"scores": workspace.table("scores").current(), "catalogue": catalogue}
    )
    if not all(is_done(workspace, table, provenance) for table in ("comparables", "candidates")):
        from patent_spark.answers.tables import write_tables

        write_tables(workspace, settings.answers.patents, provenance)

"""What the tables `application_features` and `patentability` were computed from."""

from typing import Any

from patent_spark.platform.provenance import Provenance
from patent_spark.platform.workspace import Workspace


class DescriptionProvenance(Provenance):
    """Of the table `application_features`."""

    withheld: list[str]  # the fields that would give the outcome away
    counts: dict[str, Any]  # by `count_outcomes`
    encoder: str | None  # its folder, unless each fold fits its own


class PatentabilityProvenance(Provenance):
    """Of the table `patentability`."""

    folder: str  # of the models, within the workspace
    applications: str  # the identity of the table that they scored
    mlflow_run_id: str
    registered_versions: dict[str, int]
    simulated: bool
    chosen_model: str


def scores_are_current(workspace: Workspace) -> bool | None:
    """None if there are no scores. Quick: it reads only the tables' logs."""
    scores = workspace.table("patentability").last_commit()
    applications = workspace.table("applications").last_commit()
    if not (scores and applications):
        return None
    return PatentabilityProvenance.of(scores).applications == applications.identity

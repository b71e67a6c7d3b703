"""Whether a workspace has patentability scores, and whether they are those of its applications."""

from patent_spark.platform.workspace import Workspace


def scores_are_current(workspace: Workspace) -> bool | None:
    """None if there are no scores. Quick: it reads only the tables' logs."""
    scores = workspace.table("patentability").last_commit()
    applications = workspace.table("applications").last_commit()
    if not (scores and applications):
        return None
    return bool(scores.stamp["applications"] == applications.identity)

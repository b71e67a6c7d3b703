"""Builds the catalogue of a workspace that release 0.3.1 scored, when it is first read."""

from patent_spark.catalogue.contents import APPLICATIONS, Contents, scores_part
from patent_spark.errors import UserError
from patent_spark.licensing.scoring.provenance import ScoresProvenance
from patent_spark.platform.console import progress
from patent_spark.platform.kept_settings import kept_settings
from patent_spark.platform.lock import locked
from patent_spark.platform.workspace import Workspace
from patent_spark.settings import Settings
from patent_spark.settings.loading import on_top_of


def upgrade_catalogue(workspace: Workspace) -> None:
    """That release's catalogue had another format and no applications, so the tables are used."""
    contents = Contents.latest(workspace)
    tables = {scores_part(workspace): "scores", APPLICATIONS: "patentability"}
    lacking = (
        table for part, table in tables.items() if not contents or part not in contents.parts
    )
    commits = {table: workspace.table(table).last_commit() for table in lacking}
    old = {
        name: c for name, c in commits.items() if c and c.stamp and "stage_version" not in c.stamp
    }
    if not old:
        return
    from patent_spark.catalogue.applications_part import catalogue_applications
    from patent_spark.catalogue.stage import catalogue_scores

    progress(f"The catalogue of {workspace.root} is brought up to this release. This happens once.")
    settings = on_top_of(kept_settings(workspace), Settings())
    with locked(workspace):
        if "scores" in old:
            bundles = ScoresProvenance.of(old["scores"]).bundles(workspace)
            if not bundles:
                raise UserError(f"{workspace.root} lacks its champion. Run `patent-spark score`.")
            catalogue_scores(workspace, settings, bundles[0])
        if "patentability" in old:
            catalogue_applications(workspace, settings)

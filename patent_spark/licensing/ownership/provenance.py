"""What the table `legal_status` found of the sources as a whole. Reading it needs no Spark."""

from datetime import date

from patent_spark.licensing.ownership.coverage import Coverage
from patent_spark.platform.provenance import Provenance
from patent_spark.platform.workspace import Workspace


class StatusProvenance(Provenance):
    as_of: date  # the data's end
    coverage: Coverage | None  # of the conveyances, if there are any
    fees_until: date | None


def record_holes(workspace: Workspace) -> str | None:
    """A sentence on what the last `label` found missing from the conveyances, if anything."""
    commit = workspace.table("legal_status").last_commit()
    coverage = StatusProvenance.of(commit).coverage if commit else None
    return coverage.hole() if coverage else None

"""Which model gave the table `scores`, and from which day. Reading it needs no Spark."""

from datetime import date
from pathlib import Path
from typing import Self

from patent_spark.platform.provenance import Provenance
from patent_spark.platform.workspace import Workspace


class ScoresProvenance(Provenance):
    model_name: str  # in the registry
    model_version: int
    model: str  # which of `train.models`
    as_of: date
    simulated: bool

    @classmethod
    def latest(cls, workspace: Workspace) -> Self | None:
        commit = workspace.table("scores").last_commit()
        return cls.of(commit) if commit and commit.stamp else None

    def bundles(self, workspace: Workspace) -> list[Path]:
        """The workspace's copy of the model, if it has one."""
        return list(workspace.root.glob(f"champions/{self.model_name}-{self.model_version}-*"))


def scores_are_served(workspace: Workspace) -> bool:
    """Whether `score` has finished: it writes `candidates` last, after the catalogue."""
    scores, last = (workspace.table(name).last_commit() for name in ("scores", "candidates"))
    return bool(scores and last and Provenance.of(last).inputs.get("scores") == scores.identity)

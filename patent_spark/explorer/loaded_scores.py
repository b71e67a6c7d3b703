"""The workspace's scores as they are now: opened again whenever a job has replaced them."""

from typing import Any

from patent_spark.answers.api import Answers, shown_events
from patent_spark.answers.catalogue import latest_catalogue
from patent_spark.explorer.applications import Applications, applications_state
from patent_spark.explorer.problems import Problem
from patent_spark.platform.workspace import Workspace


class LoadedScores:
    """Either kind is None where the workspace has no such scores."""

    def __init__(self, workspace: Workspace, event: str | None) -> None:
        self.workspace, self._event = workspace, event
        self._catalogues: list[dict[str, Any] | None] = []
        self.answers: Answers | None = None
        self.applications: Applications | None = None

    def refresh(self, prepare: bool = False) -> None:
        """With `prepare`, what makes shortlists and searches quick is begun at once."""
        shown = shown_events(self.workspace, self._event).values()
        if (catalogues := list(map(latest_catalogue, shown))) != self._catalogues:
            answers = Answers(self.workspace, self._event) if catalogues[0] else None
            if answers and prepare:
                answers.lookup.prepare()
            self.answers, self._catalogues = answers, catalogues
        state = applications_state(self.workspace)
        if state != (self.applications and self.applications.state):
            self.applications = Applications(self.workspace, state) if state else None
            if self.applications and prepare:
                _ = self.applications.directory

    @property
    def simulated(self) -> bool:
        """Whether any of the scores come from simulated data."""
        of_patents = self.answers and self.answers.about["simulated"]
        return bool(of_patents or (self.applications and self.applications.simulated))

    def require_answers(self) -> Answers:
        if self.answers is None:
            raise Problem(
                404,
                "No patents have been scored yet",
                "Run `patent-spark run PATH` on patent and assignment files, with this workspace. "
                "The scores appear here without a restart.",
            )
        return self.answers

    def require_applications(self) -> Applications:
        if self.applications is None:
            raise Problem(
                404,
                "No applications have been scored yet",
                "Run `patent-spark patentability PATH` on files of applications, with this "
                "workspace. The scores appear here without a restart.",
            )
        return self.applications

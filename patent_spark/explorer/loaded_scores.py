"""The workspace's scores as they are now: opened again whenever a job has replaced them."""

from contextlib import suppress

from patent_spark.answers.api import Answers, NotScoredError
from patent_spark.answers.applications import ApplicationAnswers
from patent_spark.answers.patents import PatentAnswers
from patent_spark.explorer.problems import Problem
from patent_spark.platform.workspace import Workspace


class LoadedScores:
    """`patents` or `applications` is None where the workspace has no such scores."""

    def __init__(self, workspace: Workspace, event: str | None) -> None:
        self.workspace, self._event = workspace, event
        self._answers: Answers | None = None
        self.patents: PatentAnswers | None = None
        self.applications: ApplicationAnswers | None = None

    def refresh(self) -> None:
        if self._answers and not self._answers.is_outdated():
            return
        answers = patents = applications = None
        with suppress(NotScoredError):
            answers = Answers(self.workspace, self._event)
            patents = answers.patents
        with suppress(NotScoredError):
            applications = answers.applications if answers else None
        self._answers, self.patents, self.applications = answers, patents, applications

    @property
    def simulated(self) -> bool:
        """Whether any of the scores come from simulated data."""
        return any(own.about["simulated"] for own in (self.patents, self.applications) if own)

    def require_patents(self) -> PatentAnswers:
        if self.patents is None:
            raise Problem(
                404,
                "No patents have been scored yet",
                "Run `patent-spark run PATH` on patent and assignment files, with this workspace. "
                "The scores appear here without a restart.",
            )
        return self.patents

    def require_applications(self) -> ApplicationAnswers:
        if self.applications is None:
            raise Problem(
                404,
                "No applications have been scored yet",
                "Run `patent-spark patentability PATH` on files of applications, with this "
                "workspace. The scores appear here without a restart.",
            )
        return self.applications

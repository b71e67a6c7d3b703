"""The Python API over a scored workspace."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from patent_spark.answers.applications import ApplicationAnswers
from patent_spark.answers.patents import PatentAnswers
from patent_spark.catalogue.contents import APPLICATIONS, Contents, scores_part
from patent_spark.catalogue.reader import Catalogue
from patent_spark.catalogue.upgrade import upgrade_catalogue
from patent_spark.errors import UserError
from patent_spark.platform.kept_settings import kept_events
from patent_spark.platform.workspace import Workspace

if TYPE_CHECKING:
    import pandas as pd

Row = dict[str, Any]


class NotScoredError(UserError):
    """The workspace has no scores of the kind that was asked for."""


class Answers:
    """Scores, reasons, comparables and candidates, as they stood when this was opened.

    `about` says of which event, from which date, by which model, and whether it is simulated.
    That is the workspace's first event, with the others' scores beside it, or else `event` alone.
    """

    def __init__(
        self, workspace: Workspace | str | Path = "workspace", event: str | None = None
    ) -> None:
        self._workspace = workspace if isinstance(workspace, Workspace) else Workspace(workspace)
        self._events = kept_events(self._workspace)
        if event not in (None, *self._events):
            raise UserError(
                f"{self._workspace.root} has no event {event}. It has {', '.join(self._events)}."
            )
        upgrade_catalogue(self._workspace)
        catalogue = Catalogue.open(self._workspace)
        if catalogue is None:
            raise self._no_patents()
        self._contents, parts = catalogue.contents, catalogue.contents.parts
        first, *others = (
            self._workspace.for_event(name, self._events)
            for name in ([event] if event else self._events)
        )
        self._patents = self._applications = None
        if scores_part(first) in parts:
            beside = [PatentAnswers(own, catalogue) for own in others if scores_part(own) in parts]
            self._patents = PatentAnswers(first, catalogue, beside)
            if event not in (None, self.about["event"]):
                raise UserError(f"{first.root} has no scores for {event}. Run `patent-spark run`.")
        if APPLICATIONS in parts:
            self._applications = ApplicationAnswers(self._workspace, catalogue)

    @property
    def patents(self) -> PatentAnswers:
        """Every question about patents, for `rank` and the explorer."""
        if self._patents is None:
            raise self._no_patents()
        return self._patents

    @property
    def applications(self) -> ApplicationAnswers:
        """Every question about applications, for the explorer."""
        if self._applications is None:
            raise NotScoredError(
                f"{self._workspace.root} has no scored applications. Run `patent-spark "
                "patentability PATH` first, or give another --workspace."
            )
        return self._applications

    @property
    def about(self) -> Row:
        return self.patents.about

    def patent(self, number: str) -> Row | None:
        """All that is known of the patent with this patent, publication or application number."""
        return self.patents.described(number)

    def application(self, number: str) -> Row | None:
        """An application's text and parties, its `scores` by model and its `features` by name."""
        return self.applications.described(number)

    def inventions(self, frame: pd.DataFrame) -> list[Row]:
        """Scores and answers for rows with any of the columns of `patents`."""
        return self.patents.inventions(frame)

    def rank(self, path: str | Path, **ingest_settings: Any) -> pd.DataFrame:
        """What `patent-spark rank` writes for the portfolio in this file."""
        # Imported only now: the readers of files take a while to load.
        from patent_spark.answers.portfolio import read_portfolio
        from patent_spark.answers.ranking import ranked
        from patent_spark.settings.ingest import IngestSettings

        portfolio = read_portfolio(Path(path), IngestSettings(**ingest_settings))
        return ranked(self.patents, portfolio).to_pandas()

    def is_outdated(self) -> bool:
        """Whether a job has replaced the scores since this was opened."""
        now = Contents.latest(self._workspace), kept_events(self._workspace)
        return now != (self._contents, self._events)

    def _no_patents(self) -> NotScoredError:
        remedy = "score" if self._workspace.table("scores").exists() else "run PATH"
        return NotScoredError(
            f"{self._workspace.root} has no catalogue of scored patents. Run `patent-spark "
            f"{remedy}` first, or give another --workspace."
        )

"""What `label` found. It is stored with the table `survival`, and later stages pass it on."""

from datetime import date

from pydantic import Field

from patent_spark.licensing.fees import LapseRates
from patent_spark.licensing.labels.timeline import Timeline
from patent_spark.platform.provenance import Provenance, Record, pin
from patent_spark.platform.workspace import Workspace
from patent_spark.settings import Settings


class SplitCounts(Record):
    patents: int
    events: int


class LabelSummary(Record):
    """The study's dates, and the counts from rows read to events a split."""

    timeline: Timeline
    source_rows: list[tuple[str, int]]  # lines of the funnel
    conveyance_rows: int
    matched_by: dict[str, int]  # conveyance rows, by the number that joined them to a patent
    patents_by_event: dict[str, tuple[int, int]]  # patents that have it at all, and after grant
    patents_by_status: dict[str, int] = Field(default_factory=dict)
    lapse_rates: LapseRates | None = None
    patents: int
    with_event_record: int
    left_out: dict[str, int]  # patents, by reason
    splits: dict[str, SplitCounts]
    simulated: bool


class LabelsProvenance(Provenance):
    """Of the table `survival`."""

    labels: LabelSummary = Field(validation_alias="facts", serialization_alias="facts")

    @property
    def event(self) -> str:
        return str(self.settings["label.event"])

    @property
    def origin(self) -> str:
        return str(self.settings["label.origin"])

    @property
    def tested_on(self) -> date | None:
        """The day on which all test patents are predicted; None if each is on its origin."""
        return self.labels.timeline.test_from if self.event == "lapse" else None


class FeaturesProvenance(LabelsProvenance):
    """Of the table `features`."""

    featuriser: str  # its identity


def current_labels(workspace: Workspace, settings: Settings) -> LabelsProvenance:
    """It is an error if the table `survival` is absent or out of date."""
    return LabelsProvenance.of(pin(workspace, "survival", settings))

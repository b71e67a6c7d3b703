"""Writes the tables `events` and `survival`, each only if its inputs or settings changed."""

from patent_spark.ingestion.summary import holdings
from patent_spark.licensing.labels import counts
from patent_spark.licensing.labels.events import patent_events
from patent_spark.licensing.labels.summary import LabelsProvenance, LabelSummary
from patent_spark.licensing.labels.survival import at_risk, label_patents
from patent_spark.licensing.labels.timeline import derive_timeline
from patent_spark.platform.console import step
from patent_spark.platform.provenance import is_done, pin
from patent_spark.platform.stages import EVENTS, LABELS
from patent_spark.platform.workspace import Workspace
from patent_spark.settings import Settings


def write_events(workspace: Workspace, settings: Settings) -> None:
    """Join the conveyances to the patents. No setting affects it, so all labels share it."""
    inputs = {name: pin(workspace, name, settings) for name in ("patents", "conveyances")}
    provenance = EVENTS.provenance(settings, inputs)
    if is_done(workspace, "events", provenance):
        return
    patents, conveyances = (workspace.read(name, commit) for name, commit in inputs.items())
    with step("Joining conveyances to patents"):
        workspace.table("events").overwrite(patent_events(conveyances, patents), provenance)


def write_survival(workspace: Workspace, settings: Settings) -> None:
    """Label the patents at risk. The table's provenance keeps the timeline and the funnel."""
    inputs = {name: pin(workspace, name, settings) for name in ("patents", "events")}
    provenance = LABELS.provenance(settings, inputs)
    if is_done(workspace, "survival", provenance):
        return
    patents, events = (workspace.read(name, commit) for name, commit in inputs.items())
    conveyances = workspace.read("conveyances", pin(workspace, "conveyances", settings))
    with step("Computing survival times"):
        recorded = counts.count_by_day(conveyances, "recorded_on", "conveyances")
        utility = patents.where("patent_type = 'utility'")
        granted = counts.count_by_day(utility, "grant_date", "granted utility patents")
        timeline = derive_timeline(settings, recorded, granted)
        labelled = label_patents(patents, events, timeline, settings)
        labels = LabelSummary(
            timeline=timeline,
            source_rows=_source_rows(workspace),
            conveyance_rows=int(recorded[1].sum()),
            matched_by=counts.count_matches(events),
            patents_by_event=counts.count_patents_by_event(events),
            **counts.count_patents(labelled),
        )
        provenance = LabelsProvenance(**dict(provenance), labels=labels)
        workspace.table("survival").overwrite(at_risk(labelled), provenance)


def _source_rows(workspace: Workspace) -> list[tuple[str, int]]:
    sources = holdings(workspace)["sources"].values()
    return [
        ("Rows read from files", sum(source["read"] for source in sources)),
        ("  filtered on purpose", sum(sum(source["filtered"].values()) for source in sources)),
        ("  rejected", sum(sum(source["rejected"].values()) for source in sources)),
    ]

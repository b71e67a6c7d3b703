"""Writes the table `survival`, if its inputs or settings have changed."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from patent_spark.errors import UserError
from patent_spark.ingestion.summary import holdings
from patent_spark.licensing.day_counts import DayCounts, count_by_day
from patent_spark.licensing.horizons import YEAR_DAYS
from patent_spark.licensing.labels import counts
from patent_spark.licensing.labels.lapses import label_lapses
from patent_spark.licensing.labels.summary import LabelsProvenance, LabelSummary
from patent_spark.licensing.labels.survival import at_risk, label_patents
from patent_spark.licensing.labels.timeline import Timeline, derive_timeline, lapse_timeline
from patent_spark.licensing.ownership.legal_status import lapse_rates
from patent_spark.licensing.ownership.provenance import StatusProvenance
from patent_spark.platform.console import step
from patent_spark.platform.provenance import is_done, pin, pin_all
from patent_spark.platform.stages import LABELS
from patent_spark.platform.workspace import Workspace
from patent_spark.settings import Settings


def write_survival(workspace: Workspace, settings: Settings) -> None:
    """Label the patents at risk. The table's provenance keeps the timeline and the funnel."""
    # `legal_status` follows from these. As an input, a new fee amount would retrain the models.
    inputs = pin_all(workspace, settings, "patents", "events", "fee_events")
    provenance, label = LABELS.provenance(settings, inputs), settings.label
    if is_done(workspace, "survival", provenance):
        return
    patents, events = (workspace.read(name, inputs[name]) for name in ("patents", "events"))
    commit = pin(workspace, "legal_status", settings)
    status, found = workspace.read("legal_status", commit), StatusProvenance.of(commit)
    with step("Computing survival times"):
        is_studied = F.col("is_own") | F.lit(not label.own_patents_only)
        studied = patents.where((F.col("patent_type") == "utility") & is_studied)
        begins = found.coverage.begins if found.coverage and not label.own_patents_only else None
        usual = derive_timeline(settings, found.as_of, _grants(studied), begins)
        if label.event == "lapse":
            timeline = lapse_timeline(settings, usual, found.fees_until)
            labelled = label_lapses(patents, status, timeline, label)
            counted = counts.count_patents(labelled)
        else:
            for timeline in _ever_longer_validation(usual, settings):
                labelled = label_patents(patents, events, status, timeline, settings)
                counted = counts.count_patents(labelled)
                if not _should_lend_to_validation(counted["splits"], settings):
                    break
        by_status: dict[str, int] = dict(sorted(status.groupBy("status").count().collect()))
        lapsed, rates = by_status.get("lapsed", 0), None
        if found.fees_until and label.while_in_force:
            rates = lapse_rates(status, found.fees_until)
        labels = LabelSummary(
            timeline=timeline,
            source_rows=_source_rows(workspace),
            conveyance_rows=workspace.table("conveyances").row_count(),
            matched_by=counts.count_matches(events),
            patents_by_event=counts.count_patents_by_event(events) | {"lapse": (lapsed, lapsed)},
            patents_by_status=by_status,
            lapse_rates=rates,
            **counted,
        )
        provenance = LabelsProvenance(**dict(provenance), labels=labels)
        workspace.table("survival").overwrite(at_risk(labelled), provenance)


def _ever_longer_validation(timeline: Timeline, settings: Settings) -> Iterator[Timeline]:
    """A rare event may have missed the usual years. A date that the user gave stays."""
    start = timeline.validation_from
    for years in range(1 if settings.split.validation_from else 4):
        yield replace(timeline, validation_from=start - timedelta(years * YEAR_DAYS))


def _should_lend_to_validation(splits: dict[str, dict[str, int]], settings: Settings) -> bool:
    lacks = splits["validation"]["events"] < settings.split.min_held_out_events
    return lacks and splits["train"]["events"] > settings.split.min_train_events


def _grants(studied: DataFrame) -> DayCounts:
    granted = count_by_day(studied, "grant_date")
    if granted is None:
        raise UserError(
            "The workspace holds no granted utility patents to study. Ingest files that have them."
        )
    return granted


def _source_rows(workspace: Workspace) -> list[tuple[str, int]]:
    sources = holdings(workspace)["sources"].values()
    return [
        ("Rows read from files", sum(source["read"] for source in sources)),
        ("  filtered on purpose", sum(sum(source["filtered"].values()) for source in sources)),
        ("  rejected", sum(sum(source["rejected"].values()) for source in sources)),
    ]

"""Writes `events`, `parties` and `legal_status`, unless they are current. Events share them."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from patent_spark.errors import UserError
from patent_spark.licensing.day_counts import count_by_day
from patent_spark.licensing.ownership.coverage import Coverage, coverage_of
from patent_spark.licensing.ownership.joining import joined_records
from patent_spark.licensing.ownership.legal_status import legal_status
from patent_spark.licensing.ownership.provenance import StatusProvenance
from patent_spark.licensing.ownership.transfers import with_title
from patent_spark.platform.console import step
from patent_spark.platform.provenance import is_done, pin_all
from patent_spark.platform.scratch import scratch_space
from patent_spark.platform.stages import EVENTS, LEGAL_STATUS, PARTIES
from patent_spark.platform.workspace import Workspace
from patent_spark.records.columns import party_key
from patent_spark.settings import Settings


def write_ownership(workspace: Workspace, settings: Settings) -> None:
    write_events(workspace, settings)
    write_parties(workspace, settings)
    write_legal_status(workspace, settings)


def write_events(workspace: Workspace, settings: Settings) -> None:
    """Each record of each patent, with what it really is."""
    inputs = pin_all(workspace, settings, "patents", "conveyances", "own_groups")
    provenance = EVENTS.provenance(settings, inputs)
    if is_done(workspace, "events", provenance):
        return
    patents, conveyances = (workspace.read(n, inputs[n]) for n in ("patents", "conveyances"))
    groups: dict[int, int] = {}
    if inputs["own_groups"]:
        own = workspace.read("own_groups", inputs["own_groups"]).dropna(subset="group")
        groups = dict(own.select("key", party_key(F.col("group"))).collect())
    with step("Joining conveyances to patents"), scratch_space(workspace) as scratch:
        joined = scratch.keep(joined_records(conveyances, patents))
        events = with_title(joined, conveyances, patents, groups)
        workspace.table("events").overwrite(events, provenance)


def write_parties(workspace: Workspace, settings: Settings) -> None:
    names = ("patents", "conveyances", "events", "own_groups")
    inputs = pin_all(workspace, settings, *names)
    provenance = PARTIES.provenance(settings, inputs)
    if is_done(workspace, "parties", provenance):
        return
    from patent_spark.licensing.ownership.parties import all_parties

    patents, conveyances, events, own = (workspace.read(n, inputs[n]) for n in names)
    with step("Resolving the names of parties"), scratch_space(workspace) as scratch:
        parties = all_parties(patents, conveyances, events, own, scratch)
        workspace.table("parties").overwrite(parties, provenance)


def write_legal_status(workspace: Workspace, settings: Settings) -> None:
    """On the day on which the data ends, which this stage finds."""
    names = ("patents", "conveyances", "events", "fee_events")
    inputs = pin_all(workspace, settings, *names)
    provenance = LEGAL_STATUS.provenance(settings, inputs)
    if is_done(workspace, "legal_status", provenance):
        return
    patents, conveyances, events, fees = (workspace.read(n, inputs[n]) for n in names)
    with step("Finding each patent's legal status"):
        coverage, given = _coverage(conveyances), settings.label.data_end
        entered = count_by_day(fees, "entered_on") if inputs["fee_events"] else None
        fees_until = entered and min(filter(None, [coverage_of(entered).ends, given]))
        as_of = given or (coverage.ends if coverage else fees_until)
        if not as_of:
            raise UserError(
                "The workspace holds no conveyances and no maintenance fee events. Ingest files "
                "that have them."
            )
        status = legal_status(patents, events, fees, as_of, fees_until, settings.fees)
        found = StatusProvenance(
            **dict(provenance), as_of=as_of, coverage=coverage, fees_until=fees_until
        )
        workspace.table("legal_status").overwrite(status, found)


def _coverage(conveyances: DataFrame) -> Coverage | None:
    """A user's own licences say nothing of how far the office's records reach."""
    is_own = F.col("record_id").startswith("own/")
    for rows in (conveyances.where(~is_own), conveyances.where(is_own)):
        if recorded := count_by_day(rows, "recorded_on", distinct="record_id"):
            return coverage_of(recorded)
    return None

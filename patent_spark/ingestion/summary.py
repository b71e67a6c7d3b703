"""What a workspace has read, holds and lacks. Quick: it imports neither Spark nor Arrow."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from patent_spark.ingestion.ledger import Ledger, Reading, Tally
from patent_spark.platform.workspace import Workspace

# Each optional part, and the staged columns that supply it.
PARTS = {
    "patents": {"patents.grant_date"},
    "filing dates": {"patents.filing_date"},
    "abstracts": {"patents.abstract"},
    "CPC": {"patents.cpc", "patents.cpc_at_issue"},
    "assignees": {"patents.assignees", "patents.assignee_ids"},
    "citations": {"patents.citation_count"},
    "claim counts": {"patents.claim_count"},
    "conveyances": {"conveyances.recorded_on"},
    "terms (g_us_term_of_grant)": {"patents.term_extension_days", "patents.reported_expiry"},
    "continuations (g_us_rel_doc)": {"patents.earliest_filing_date", "patents.reported_expiry"},
    "maintenance fees (MaintFeeEvents.zip)": {"fee_events", "patents.reported_status"},
}
# The assignment dataset comes as four files, of which the first has only the records' headings.
RECORD_PARTS = {
    "the patents of conveyances (documentid.csv)": {"conveyances.properties"},
    "execution dates (assignor.csv)": {"conveyances.assignors", "conveyances.executed_on"},
    "the receiving parties (assignee.csv)": {"conveyances.assignees"},
}


def holdings(workspace: Workspace) -> dict[str, Any]:
    """Everything that `ingest` has read into this workspace, as JSON values.

        {
          "files": 10,
          "sources": {                  # by kind of source, in the order first read
            "PatentsView patents": {
              "files": 1,
              "read": 2316,             # kept + all filtered + all rejected
              "kept": 2310,
              "filtered": {"empty row": 2},               # on purpose, by reason
              "rejected": {"no US patent number": 4},     # in the table `rejects`
              "blanked": {"impossible filing date": 1},   # kept rows with a value set aside
            },
          },
          "holds": ["patents", "filing dates", "abstracts", "CPC", "conveyances"],
          "lacks": ["assignees", "citations", "claim counts"],
        }

    An empty workspace has no files and no sources, and lacks everything.
    """
    readings = Ledger.load(workspace).readings()
    runs, supplied = [run for reading in readings for run in reading.runs], set()
    for run in runs:
        supplied |= {run.part} | {f"{run.part}.{name}" for name in run.filled}
    holds = [part for part, columns in PARTS.items() if columns & supplied]
    lacks = [part for part in PARTS if part not in holds]
    whole = {"properties", "more_properties", "docket"}
    if any(run.part == "conveyances" and not whole.intersection(run.filled) for run in runs):
        lacks += [part for part, columns in RECORD_PARTS.items() if not columns & supplied]
    return {"files": len(readings), "sources": by_source(readings), "holds": holds, "lacks": lacks}


def by_source(readings: Iterable[Reading]) -> dict[str, dict[str, Any]]:
    """The `sources` of `holdings`, for any readings."""
    tallies: dict[str, list[Tally]] = {}
    for reading in readings:
        tallies.setdefault(reading.source, []).append(reading.tally)
    totals = {source: sum(each, Tally()) for source, each in tallies.items()}
    return {
        source: {"files": len(tallies[source]), "read": total.read, **asdict(total)}
        for source, total in totals.items()
    }

"""Files written inline, and the whole of ingest short of the Delta write."""

from argparse import Namespace
from types import SimpleNamespace

from jobs import ingest as ingest_job
from jobs.job import Job
from patent_spark.ingestion.intake import take_in
from patent_spark.ingestion.ledger import Ledger
from patent_spark.ingestion.publishing import TARGETS, context_of
from patent_spark.ingestion.staged_rows import key_ranges, origins
from patent_spark.ingestion.summary import holdings
from patent_spark.settings import load_settings
from patent_spark.settings.ingest import IngestSettings


class InProcess:
    """Runs the tasks one by one in this process, where a test's patches reach them."""

    width = 3

    def map(self, work, items):
        return [work(item) for item in items]


def ingest_without_spark(workspace, *paths, **settings):
    ledger = Ledger.load(workspace)
    intake = take_in(workspace, ledger, paths, IngestSettings(**settings), InProcess())
    return SimpleNamespace(intake=intake, **holdings(workspace), **assembled(workspace))


def assembled(workspace):
    ledger = Ledger.load(workspace)
    context = context_of(workspace, ledger)
    return {
        target.name: [
            row
            for keys in key_ranges(origins(ledger, target.name))
            for row in target.assemble(keys.load(), context).to_pylist()
        ]
        for target in TARGETS
    }


def run_ingest(workspace, *paths, settings=()):
    ingest_job.run(Job(workspace, load_settings(None, settings), Namespace(paths=paths)))


def stored(workspace, name):
    """The rows of a Delta table, read with no JVM."""
    return workspace.table(name).query("SELECT * FROM t ORDER BY key").to_pylist()


def write(path, *lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path


def picked(rows, *names):
    return [tuple(row[name] for name in names) if names[1:] else row[names[0]] for row in rows]


def xml_record(frame, *patents, text="LICENSE", updated="20200102", purge="N", to="ACME, INC."):
    properties = "".join(
        f"<patent-property><document-id><country>US</country><doc-number>{patent}</doc-number>"
        "<kind>B2</kind></document-id></patent-property>"
        for patent in patents
    )
    return (
        f"<patent-assignment><assignment-record><reel-no>500</reel-no><frame-no>{frame}</frame-no>"
        f"<last-update-date><date>{updated}</date></last-update-date>"
        f"<purge-indicator>{purge}</purge-indicator>"
        "<recorded-date><date>20200101</date></recorded-date>"
        "<correspondent><name>A LAW FIRM</name></correspondent>"
        f"<conveyance-text>{text}</conveyance-text></assignment-record>"
        "<patent-assignors><patent-assignor><name>DOE, JANE</name><execution-date>"
        "<date>20191224</date></execution-date></patent-assignor></patent-assignors>"
        f"<patent-assignees><patent-assignee><name>{to}</name></patent-assignee></patent-assignees>"
        f"<patent-properties>{properties}</patent-properties></patent-assignment>"
    )


def assignment_xml(path, *records, doctype=""):
    opening = f'<?xml version="1.0"?>{doctype}<us-patent-assignments><patent-assignments>'
    return write(path, opening, *records, "</patent-assignments></us-patent-assignments>")

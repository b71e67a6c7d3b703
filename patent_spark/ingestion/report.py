"""What `ingest` prints."""

from patent_spark.ingestion.intake import Intake
from patent_spark.ingestion.summary import by_source, holdings
from patent_spark.patentability.outcomes import count_outcomes, label_notes, outcomes_line
from patent_spark.platform.console import say, say_table
from patent_spark.platform.workspace import Workspace

MAX_LISTED = 20
VERDICTS = {"filtered": "filtered", "rejected": "rejected", "blanked": "kept with a remark"}
DATE_NOTES = {
    "patents": "patents have no filing date, because the one given does not fit the grant date",
    "conveyances": "conveyance rows have no possible execution date, and use the recorded date",
}


def say_intake(intake: Intake) -> None:
    """What became of each file, and of each row of the new ones."""
    for line in intake.skipped[:MAX_LISTED]:
        say(f"Skipped {line}")
    if len(intake.skipped) > MAX_LISTED:
        say(f"Skipped {len(intake.skipped) - MAX_LISTED:,} more files.")
    if intake.unchanged:
        say(f"Files already ingested: {intake.unchanged:,}.")
    for path in intake.revised[:MAX_LISTED]:
        say(
            f"{path} has changed, and was merged with its earlier version. To withdraw the rows "
            "that are no longer in it, run again with --set ingest.replace=true."
        )
    for path in intake.undone[:MAX_LISTED]:
        say(f"{path} has an earlier content again. The versions in between were withdrawn.")
    sources = by_source(intake.readings)
    if not sources:
        return
    rows = [
        [name, s["files"], s["read"], s["kept"]]
        + [sum(s[verdict].values()) for verdict in ("filtered", "rejected")]
        for name, s in sources.items()
    ]
    say_table([["Source", "Files", "Rows read", "Kept", "Filtered", "Rejected"], *rows])
    for name, source in sources.items():
        for verdict, words in VERDICTS.items():
            for reason, count in source[verdict].items():
                say(f"  {name}: {count:,} {words} ({reason})")


def say_tables(workspace: Workspace) -> None:
    """What the workspace now holds and lacks."""
    names = ("patents", "publications", "applications", "conveyances", "fee_events", "rejects")
    tables = {name: table for name in names if (table := workspace.table(name)).exists()}
    say("Rows: " + ", ".join(f"{name} {table.row_count():,}" for name, table in tables.items()))
    for name, meaning in DATE_NOTES.items():
        if count := tables[name].query("SELECT count(date_note) FROM t")[0][0].as_py():
            say(f"  {count:,} {meaning} (column date_note).")
    if "applications" in tables:
        counts = count_outcomes(tables["applications"])
        say("\n  ".join([outcomes_line(counts), *label_notes(counts)]))
    held = holdings(workspace)
    if held["lacks"] and (held["holds"] or "applications" not in tables):
        say(f"Not supplied yet: {', '.join(held['lacks'])}.")

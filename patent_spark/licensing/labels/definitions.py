"""Which rows of the `events` table each value of `label.event` means."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pyarrow as pa

    from patent_spark.platform.workspace import Workspace
    from patent_spark.settings.sections import LabelSettings

EVENT_CONDITIONS = {
    "commercial_license": "kind = 'commercial_license'",
    "government_license": "kind = 'government_license'",
    "any_license": "kind IN ('commercial_license', 'government_license')",
    "paper_license": "mentions_license",
    "sale": "kind = 'sale'",
    "security_interest": "kind = 'security_interest'",
}

# A sale or a pledge can happen again and again, so the event is the next one after the origin.
# A licence is the first ever: a patent that already has one is not at risk.
RECURRING = frozenset({"sale", "security_interest"})

EVENT_WORDS = {
    "commercial_license": "commercial licence",
    "government_license": "government licence",
    "any_license": "licence",
    "paper_license": 'conveyance that mentions "license"',
    "sale": "sale",
    "security_interest": "security interest",
}


def query_events(
    workspace: "Workspace", label: "LabelSettings", sql: str, *others: str
) -> "pa.Table":
    """Run `sql`, in which `marked` is `events` with `is_event`: whether a row is the label's event.

    It may also read the `others`, which are names of tables.
    """
    conditions, rows = [EVENT_CONDITIONS[label.event]], "t"
    if not label.match_applications:
        conditions.append("matched_by = 'patent_id'")
    if label.event in RECURRING:
        conditions.append(f"executed_on > {label.origin}_date")
        if label.origin == "filing":
            rows = "t JOIN (SELECT patent_id, filing_date FROM patents) USING (patent_id)"
            others += ("patents",)
    marked = f"WITH marked AS (SELECT *, {' AND '.join(conditions)} AS is_event FROM {rows})"
    tables = {name: workspace.table(name) for name in others}
    return workspace.table("events").query(f"{marked} {sql}", None, **tables)

"""The Harvard USPTO Patent Dataset: one JSON file an application, or a table of them."""

import pyarrow as pa
import pyarrow.compute as pc

from patent_spark.records.applications import GRANTED, PENDING, REJECTED, TEXTS
from patent_spark.records.arrays import as_lists, map_distinct
from patent_spark.records.numbers import application_ids
from patent_spark.sources.common.applications import emit_outcomes
from patent_spark.sources.common.layout import Rank, TableSource
from patent_spark.sources.common.rows import Rows

DECISIONS = {"ACCEPTED": GRANTED, "REJECTED": REJECTED, "PENDING": PENDING}
TEXT_COLUMNS = "title abstract claims description|full_description"
COLUMNS = (
    "filing_date patent_issue_date abandon_date ipcr_labels|ipc_label|main_ipcr_label "
    "examiner_name_last examiner_name_first examiner_id inventor_list"
)


def applications(rows: Rows) -> None:
    # In the table, the column `patent_number` holds the application's number.
    number = "application_number" if rows.has("application_number") else "patent_number"
    ids = application_ids(rows.text(number))
    rows.reject(ids.is_null(), "no US application number")
    outcomes = map_distinct(
        rows.text("decision"),
        lambda text: DECISIONS.get(text.upper().removeprefix("CONT-")),
        pa.string(),
    )
    rows.note(outcomes.is_null(), "decision is not ACCEPTED, REJECTED or PENDING")
    inventors = pa.nulls(len(rows), pa.int32())
    if pa.types.is_nested(rows.column("inventor_list").type):
        inventors = pc.list_value_length(as_lists(*rows.items("inventor_list"), len(rows)))
    examiner = rows.joined("examiner_name_first", "examiner_name_last")
    emit_outcomes(
        rows,
        ids,
        outcomes,
        filing_date=rows.dates("filing_date", "filing date"),
        decided_on=pc.coalesce(
            rows.dates("patent_issue_date", "issue date"), rows.dates("abandon_date", "end date")
        ),
        **{name: rows.prose(name) for name in TEXTS},
        ipc=rows.prose("ipcr_labels"),
        examiner=pc.coalesce(examiner, pc.replace_substring(rows.text("examiner_id"), ".0", "")),
        inventor_count=inventors,
    )


SOURCES = [
    TableSource(
        "HUPD",
        applications,
        Rank.HUPD,
        "patent_number decision title abstract claims",
        f"application_number {TEXT_COLUMNS} {COLUMNS}",
        of_applications=True,
    )
]

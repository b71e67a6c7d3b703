"""The CSV files that Lens and Google Patents give for a search."""

from patent_spark.records.arrays import tidy_lists
from patent_spark.records.numbers import application_ids, cpc_codes
from patent_spark.sources.common.documents import drop_non_grants, emit_documents
from patent_spark.sources.common.layout import Rank, TableSource
from patent_spark.sources.common.rows import Rows
from patent_spark.sources.common.status import reported_status


def lens(rows: Rows) -> None:
    numbers = rows.text("display_key")
    published_on = rows.required_dates("publication_date", "publication date")
    drop_non_grants(rows, numbers, published_on)
    # `Owners` are today's, and `Cites Patent Count` includes applications and foreign patents.
    emit_documents(
        rows,
        numbers,
        published_on,
        published_on,
        application_id=application_ids(rows.text("application_number")),
        filing_date=rows.dates("application_date", "filing date"),
        title=rows.text("title"),
        abstract=rows.text("abstract"),
        cpc=tidy_lists(rows.split("cpc_classifications", ";;"), cpc_codes),
        assignees=rows.split("applicants", ";;"),
        inventors=rows.split("inventors", ";;"),
        **reported_status(rows),
    )


def google_patents(rows: Rows) -> None:
    numbers = rows.text("id")
    undated = rows.text("grant_date").is_null()
    grant_date = rows.required_dates("grant_date", "grant date", exempt=undated)
    drop_non_grants(rows, numbers, grant_date)
    emit_documents(
        rows,
        numbers,
        grant_date,
        rows.dates("publication_date", "publication date"),
        filing_date=rows.dates("filing/creation_date", "filing date"),
        title=rows.text("title"),
        # Several assignees are joined by commas, which cannot be told from those in one name.
        assignees=rows.split("assignee", ";"),
        inventors=rows.split("inventor/author", ","),
    )


SOURCES = [
    TableSource(
        "Lens export",
        lens,
        Rank.LENS,
        "display_key publication_date",
        "lens_id application_number application_date title abstract cpc_classifications "
        "applicants inventors status|legal_status",
        handmade=True,
        version=2,
    ),
    TableSource(
        "Google Patents export",
        google_patents,
        Rank.GOOGLE_SEARCH,
        "id filing/creation_date grant_date",
        "title assignee inventor/author publication_date result_link",
        handmade=True,
    ),
]

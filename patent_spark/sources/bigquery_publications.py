"""Exports of Google Patents Public Data, `patents-public-data.patents.publications`."""

import pyarrow as pa
import pyarrow.compute as pc

from patent_spark.records.arrays import distinct_lists, to_mask
from patent_spark.records.claims import claim_counts
from patent_spark.records.numbers import application_ids, cpc_codes
from patent_spark.sources.common.documents import cited_patents, drop_non_grants, emit_documents
from patent_spark.sources.common.layout import Rank, TableSource
from patent_spark.sources.common.rows import Rows


def publications(rows: Rows) -> None:
    numbers = rows.text("publication_number")
    grant_date = rows.dates("grant_date", "grant date")
    garbled = pc.and_(grant_date.is_null(), pc.not_equal(rows.text("grant_date"), "0"))
    rows.reject(pc.and_(garbled, pc.starts_with(numbers, "US")), "impossible grant date")
    drop_non_grants(rows, numbers, grant_date)
    classified, codes = rows.items("cpc", "code")
    citations = cited_patents(*rows.items("citation", "publication_number"), len(rows))
    claims, independent = claim_counts(_english(rows, "claims_localized"))
    emit_documents(
        rows,
        numbers,
        grant_date,
        rows.dates("publication_date", "publication date"),
        application_id=pc.coalesce(
            application_ids(rows.text("application_number_formatted")),
            application_ids(rows.text("application_number")),
        ),
        filing_date=rows.dates("filing_date", "filing date"),
        title=_english(rows, "title_localized"),
        abstract=_english(rows, "abstract_localized"),
        cpc=distinct_lists(classified, cpc_codes(codes), len(rows)),
        # The raw names vary in spelling, and may end in a town.
        assignees=pc.coalesce(rows.lists("assignee_harmonized", "name"), rows.lists("assignee")),
        inventors=pc.coalesce(rows.lists("inventor_harmonized", "name"), rows.lists("inventor")),
        claim_count=pc.coalesce(rows.counts("claim_count"), claims),
        independent_claim_count=independent,
        simulated=pc.equal(rows.text("entity_status"), "simulated"),
        **(citations if rows.has("citation") else {}),
    )


def _english(rows: Rows, name: str) -> pa.Array:
    owners, texts = rows.items(name, "text")
    english = to_mask(pc.equal(rows.items(name, "language")[1], "en")) & to_mask(texts.is_valid())
    return texts.filter(english).take(
        pc.index_in(pa.arange(0, len(rows)), pa.array(owners[english]))
    )


def _has_nested_columns(found: set[str], width: int) -> bool:
    """A flat table with these headers is read as a user's own."""
    return any(name.endswith(("_localized", "_harmonized")) for name in found)


SOURCES = [
    TableSource(
        "BigQuery publications",
        publications,
        Rank.BIGQUERY,
        "publication_number grant_date",
        "application_number application_number_formatted publication_date filing_date "
        "title_localized abstract_localized claims_localized claim_count cpc citation "
        "assignee assignee_harmonized inventor inventor_harmonized entity_status kind_code",
        accepts=_has_nested_columns,
    )
]

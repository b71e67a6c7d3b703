"""PatentsView's tables that decide when a patent's term ends, and which patent a reissue is of."""

import pyarrow as pa
import pyarrow.compute as pc

from patent_spark.records.arrays import map_distinct, to_mask
from patent_spark.records.numbers import patent_ids, patent_keys
from patent_spark.sources.common.layout import Rank, TableSource, header_key
from patent_spark.sources.common.rows import Rows

CONTINUING = "continuation|division"  # also "continuation in part"; a provisional does not count


def terms(rows: Rows) -> None:
    rows.emit(
        "patents",
        key=rows.patent_keys("patent_id"),
        term_extension_days=rows.counts("term_extension"),
        disclaimed_after=rows.any_dates("disclaimer_date", "disclaimer date"),
    )


def related_documents(rows: Rows) -> None:
    """Releases differ in their spelling, as `parent-doc` and `parent document` do."""
    key, number = rows.patent_keys("patent_id"), rows.text("related_doc_number")
    relation = map_distinct(
        rows.joined("related_doc_type", "related_doc_kind"), header_key, pa.string()
    )

    def says(words: str) -> pa.Array:
        return to_mask(pc.match_substring_regex(relation, words))

    original, of_parent = patent_ids(number), ~says("child")
    # Eight digits may be the original's application, unless the row is about its grant.
    names_patent = says("grant") | to_mask(pc.less(pc.utf8_length(number), 8))
    is_original = says("reissue") & of_parent & names_patent & to_mask(original.is_valid())
    filed_on = rows.dates("related_doc_published_date", "date of a related document")
    is_continued = says(CONTINUING) & of_parent & ~says("grant") & to_mask(filed_on.is_valid())
    rows.drop(~(is_original | is_continued), "neither a parent's filing nor a reissue's original")
    rows.emit("patents.reissue_of", is_original, key=key, value=patent_keys(original))
    rows.emit("patents.earliest_filing_date", is_continued, key=key, value=filed_on)


def international_filings(rows: Rows) -> None:
    key = rows.patent_keys("patent_id")
    is_filing = pc.match_substring(rows.text("pct_doc_type"), "appl", ignore_case=True)
    rows.drop(~to_mask(is_filing), "a publication, not a filing")
    filed_on = rows.dates("published_or_filed_date", "international filing date")
    rows.emit("patents.earliest_filing_date", filed_on.is_valid(), key=key, value=filed_on)


SOURCES = [
    TableSource(f"PatentsView {name}", convert, Rank.PATENTSVIEW, f"patent_id {required}", optional)
    for name, convert, required, optional in (
        ("terms", terms, "term_extension", "disclaimer_date"),
        (
            "related documents",
            related_documents,
            "related_doc_number related_doc_type",
            "related_doc_kind related_doc_published_date",
        ),
        (
            "international filings",
            international_filings,
            "pct_doc_type published_or_filed_date|published_filed_date",
            "",
        ),
    )
]

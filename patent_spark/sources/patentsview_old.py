"""PatentsView's layout up to 2022, which its copy in BigQuery still has."""

import pyarrow.compute as pc

from patent_spark.sources import patentsview
from patent_spark.sources.common.layout import Rank, TableSource
from patent_spark.sources.common.rows import Rows


def assignee_links(rows: Rows) -> None:
    key = rows.patent_keys("patent_id")
    rows.emit("patents.assignee_ids", key=key, value=rows.text("assignee_id"))


def assignee_names(rows: Rows) -> None:
    ids = rows.text("id")
    rows.reject(ids.is_null(), "no assignee id")
    names = pc.coalesce(rows.text("organization"), rows.joined("name_first", "name_last"))
    # These are looked up by id, so the key only has to exist.
    rows.emit("assignee_names", key=pc.binary_length(ids).cast("int64"), id=ids, name=names)


def _is_narrow(found: set[str], width: int) -> bool:
    """Several wider tables also have these two columns."""
    return width <= 3


RANK = Rank.OLD_PATENTSVIEW
# The same columns under other headers: `new|old` lets today's converters read them.
SOURCES = [
    TableSource(
        "Old PatentsView patents",
        patentsview.patents,
        RANK,
        "patent_id|id number patent_date|date patent_title|title",
        "patent_abstract|abstract num_claims withdrawn filename type kind country",
    ),
    TableSource(
        "Old PatentsView applications",
        patentsview.applications,
        RANK,
        "id patent_id application_id|number filing_date|date series_code",
    ),
    TableSource(
        "Old PatentsView CPC",
        patentsview.classes,
        RANK,
        "patent_id cpc_group|subgroup_id group_id",
        "cpc_sequence|sequence",
    ),
    TableSource(
        "Old PatentsView citations",
        patentsview.citations,
        RANK,
        "patent_id citation_id citation_patent_id|citation_id",
    ),
    TableSource(
        "Old PatentsView claims",
        patentsview.claims,
        Rank.OLD_COUNTED_CLAIMS,
        "patent_id text claim_text|text claim_sequence|sequence dependent",
    ),
    TableSource(
        "Old PatentsView assignee links",
        assignee_links,
        RANK,
        "patent_id assignee_id",
        accepts=_is_narrow,
    ),
    TableSource(
        "Old PatentsView assignees",
        assignee_names,
        RANK,
        "id organization",
        "name_first name_last",
    ),
]

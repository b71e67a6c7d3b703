"""A plain table of patents that a user made: a number, and any of the columns of `patents`."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_64_intdigest

from patent_spark.platform.arrays import list_items
from patent_spark.records.arrays import (
    distinct_lists,
    map_distinct,
    tidy_lists,
    to_mask,
    value_codes,
)
from patent_spark.records.numbers import application_ids, cpc_codes, patent_ids, publication_ids
from patent_spark.sources.common import status
from patent_spark.sources.common.documents import emit_documents
from patent_spark.sources.common.layout import Rank, TableSource, header_key
from patent_spark.sources.common.rows import Rows

NUMBER = (
    "patent_number|patent_id|patent_no|patent_num|patent_nr|patent|patents|patent_numbers"
    "|us_patent_number|us_patent_no|us_patent|pat_no|grant_number|publication_number|number"
)
APPLICATION = "application_id|application_number|application_no|app_no|serial_number|serial_no"
GRANT_DATE = (
    "grant_date|issue_date|date_granted|date_issued|granted|issued|granted_on|issued_on"
    "|date_of_patent|date_of_grant|patent_issue_date"
)
CONTENT = (
    "title|patent_title|invention_title abstract cpc|cpc_codes|cpc_code|cpc_classifications "
    "assignees|assignee|assignee_name|owner|owners|applicant|applicants "
    "claim_count|claims_count|num_claims|number_of_claims "
    "citation_count|backward_citations|num_citations"
)
DOCKET = (
    "docket|docket_number|docket_no|docket_id|case_number|case_no|tech_id|technology_id"
    "|invention_id|disclosure_number|our_reference|our_ref"
)
COLUMNS = (
    f"{GRANT_DATE} {CONTENT} {APPLICATION} {DOCKET} {status.COLUMNS} "
    "inventors|inventor publication_id date independent_claim_count|independent_claims "
    "licensee|licensee_name|licensees|licensed_to "
    "filing_date|application_date|date_filed|filed|filed_on|file_date"
)
CPC_CODE = re.compile(r"\b[A-HY]\d\d(?:[A-Z](?:\s*\d{1,4}/\d{2,6})?)?")
# Semicolons, bars and line breaks, or the brackets and quotes of a list that pandas wrote.
NAME_SEPARATOR = r"""[;|\n]|^\[["']?|["']?\]$|["'], *["']"""


def patents(rows: Rows) -> None:
    rows.note(rows.text("licensee").is_valid(), "licensee unused, for lack of a `license date`")
    emit_patents(rows)


def granted_applications(rows: Rows) -> None:
    """In a table of applications, a row without a patent number is no fault."""
    rows.drop(rows.text("patent_number").is_null(), "not granted")
    patents(rows)


def emit_patents(rows: Rows, only_patent: np.ndarray | bool = True) -> None:
    """`only_patent` is false for rows that also give a licence, and so stay without a grant."""
    numbers = rows.text("patent_number")
    undated = to_mask(rows.text("grant_date").is_null())
    unknown = to_mask(pc.coalesce(patent_ids(numbers), publication_ids(numbers)).is_null())
    pending = to_mask(application_ids(numbers).is_valid()) | to_mask(numbers.is_null())
    if rows.has("grant_date"):
        rows.drop(undated & unknown & pending & only_patent, "not granted")
    rows.note(undated & to_mask(patent_ids(numbers).is_valid()), "grant date not given")
    emit_documents(
        rows,
        numbers,
        rows.required_dates("grant_date", "grant date", exempt=undated),
        pa.nulls(len(rows), pa.date32()),
        only_patent,
        application_id=application_ids(rows.text("application_id")),
        publication_id=publication_ids(rows.text("publication_id")),
        filing_date=rows.dates("filing_date", "filing date"),
        title=rows.text("title"),
        abstract=rows.text("abstract"),
        cpc=_pooled(cpc_lists(rows), numbers),
        assignees=_pooled(rows.split("assignees", NAME_SEPARATOR), numbers),
        inventors=_pooled(rows.split("inventors", NAME_SEPARATOR), numbers),
        claim_count=rows.counts("claim_count"),
        independent_claim_count=rows.counts("independent_claim_count"),
        citation_count=rows.counts("citation_count"),
        is_own=pa.repeat(True, len(rows)),
        **status.reported_status(rows),
    )
    dockets, ids = docket_keys(rows), patent_ids(numbers)
    rows.emit("dockets", pc.and_(dockets.is_valid(), ids.is_valid()), key=dockets, patent_id=ids)


def docket_keys(rows: Rows) -> pa.Array:
    """`UT-2024-001` and `ut 2024/001` are one docket."""

    def key(docket: str) -> int:
        return xxh3_64_intdigest(header_key(docket).encode()) >> 1

    return map_distinct(rows.text("docket"), key, pa.int64())


def cpc_lists(rows: Rows) -> pa.Array:
    """The codes in the column `cpc`, however they are separated."""
    classes = pc.binary_join(rows.split("cpc", ";"), ";")
    codes = map_distinct(
        classes, lambda text: CPC_CODE.findall(text.upper()), pa.list_(pa.string())
    )
    rows.note(pc.equal(pc.list_value_length(codes), 0), "cpc holds no CPC code")
    return tidy_lists(codes, cpc_codes)


def _pooled(lists: pa.Array, numbers: pa.Array) -> pa.Array:
    """A table may repeat a patent, with one class or one owner in each row."""
    patent_of_row = value_codes(numbers)
    owners, items = list_items(lists)
    order = np.argsort(patent_of_row[owners], kind="stable")
    pooled = distinct_lists(patent_of_row[owners][order], items.take(order), len(lists))
    return pooled.take(patent_of_row)


def _describes_patents(found: set[str], width: int) -> bool:
    """A bare `date` might be a licence's, and a filing date alone that of a priority claim."""
    telling = f"{CONTENT} {DOCKET} {status.COLUMNS}".split()
    has_content = any(column.partition("|")[0] in found for column in telling)
    return "grant_date" in found or (has_content and "date" not in found)


SOURCES = [
    TableSource(
        "Own patents",
        patents,
        Rank.OWN,
        NUMBER,
        COLUMNS,
        handmade=True,
        accepts=_describes_patents,
        among_applications=granted_applications,
        version=2,
    )
]

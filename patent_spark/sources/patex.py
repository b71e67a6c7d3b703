"""`application_data` of the USPTO's Patent Examination Research Dataset, in both its layouts."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from patent_spark.records import applications as words
from patent_spark.records.arrays import map_distinct, null_unless
from patent_spark.sources.common.applications import emit_outcomes
from patent_spark.sources.common.layout import Rank, TableSource
from patent_spark.sources.common.rows import Rows

# Each outcome with its status codes and a pattern for their texts. The first that fits counts.
# Every other status is pending, `Final Rejection Mailed` included: the applicant may still reply.
STATUSES = (
    (words.GRANTED, "150 151 152 153 250", "^patented|^patent (expired|reinstated)"),
    (words.ALLOWED, "92 93 94 95 98 99 100 164", "notice of allowance mailed|issue fee"),
    (words.REJECTED, "161 163 168", "abandoned.*(failure to respond|after exam|during exam)"),
    (words.UNKNOWN, "1 165 200 201", "restored|missassigned|inactivated|pre-palm"),
    (
        words.NEVER_EXAMINED,
        "157 158 159 160 162 166 167 169 221",
        "^(expressly )?abandon|provisional|international application withdrawn",
    ),
)
DISPOSALS = {"ISS": words.GRANTED, "ABN": words.WITHDRAWN, "PEND": words.PENDING}
OTHER_KINDS = "(?i)^(des|plt|plant|re-?issue|re-?exam|supp)"


def application_data(rows: Rows) -> None:
    for kind in ("invention_subject_matter", "application_type"):
        rows.drop(pc.match_substring_regex(rows.text(kind), OTHER_KINDS), "no utility application")
    ids = words.application_ids(rows.text("application_number"))
    rows.reject(ids.is_null(), "no application number")
    statuses = pc.coalesce(rows.text("appl_status_desc"), rows.text("appl_status_code"))
    outcomes = pc.coalesce(
        map_distinct(statuses, _outcome, pa.string()),
        map_distinct(rows.text("disposal_type"), DISPOSALS.get, pa.string()),
    )
    # The date of a grant's status may be that of its expiry.
    ended = null_unless(
        rows.dates("appl_status_date", "status date"), pc.equal(outcomes, words.REJECTED)
    )
    names = rows.joined("examiner_name_first", "examiner_name_last")
    turned = pc.replace_substring_regex(
        rows.text("examiner_full_name"), r"^(.+), *(\S+).*", r"\2 \1"
    )
    examiner = pc.coalesce(names, turned)
    emit_outcomes(
        rows,
        ids,
        outcomes,
        filing_date=rows.dates("filing_date", "filing date"),
        decided_on=pc.coalesce(
            rows.dates("patent_issue_date", "issue date"),
            rows.dates("abandon_date", "end date"),
            ended,
        ),
        examiner=null_unless(examiner, pc.not_equal(examiner, "None None")),
        later_title=rows.text("invention_title"),  # as last amended
    )


def _outcome(status: str) -> str:
    for outcome, codes, pattern in STATUSES:
        if status.removesuffix(".0") in codes.split() or re.search(pattern, status.lower()):
            return outcome
    return words.PENDING


SOURCES = [
    TableSource(
        "PatEx",
        application_data,
        Rank.PATEX,
        "application_number filing_date",
        "appl_status_code appl_status_desc appl_status_date disposal_type invention_title "
        "invention_subject_matter application_type|application_invention_type patent_issue_date "
        "abandon_date examiner_name_first examiner_name_last examiner_full_name",
        of_applications=True,
        one_of=("appl_status_code", "appl_status_desc", "disposal_type"),
    )
]

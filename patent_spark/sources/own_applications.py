"""A plain table of applications that a user made, and tables of published texts."""

import re
import unicodedata

import pyarrow as pa
import pyarrow.compute as pc

from patent_spark.records import applications as words
from patent_spark.records.applications import PARTIES, TEXTS
from patent_spark.records.arrays import map_distinct
from patent_spark.sources.common.applications import emit_filed, emit_outcomes
from patent_spark.sources.common.layout import Rank, TableSource
from patent_spark.sources.common.rows import Rows

SPELLINGS = {
    words.GRANTED: "granted, grant, accepted, allowed, approved, patented, issued, registered, "
    "1, 1 0, true, yes, y, 登録, 特許, 特許査定",
    words.REJECTED: "rejected, refused, denied, abandoned, withdrawn in examination, "
    "0, 0 0, false, no, n, 拒絶, 拒絶査定",
    words.PENDING: "pending, open, filed, published, in examination, under examination, "
    "on appeal, 審査中, 審査請求前, 査定不服",
    words.WITHDRAWN: "withdrawn, 取下げ",
    words.NEVER_EXAMINED: "never examined, not examined, unexamined, deemed withdrawn, "
    "みなし取下げ",
    words.UNKNOWN: "unknown, unsettled",
}
OUTCOME_OF = {word: outcome for outcome, all in SPELLINGS.items() for word in all.split(", ")}


def own_applications(rows: Rows) -> None:
    ids = words.application_ids(rows.text("application_id"))
    if rows.has("patent_number"):  # a portfolio, whose other rows are sound as patents
        undated = rows.dates("filing_date", "filing date").is_null()
        rows.drop(pc.or_(ids.is_null(), undated), "no application number or filing date")
    rows.reject(ids.is_null(), "no application number")
    outcomes = map_distinct(rows.text("outcome"), _outcome, pa.string())
    rows.note(
        pc.and_(rows.text("outcome").is_valid(), outcomes.is_null()),
        "outcome not understood: write granted, rejected, pending, withdrawn or never examined",
    )
    inventors = pc.list_value_length(rows.split("inventors", r"[;|\n]"))
    emit_outcomes(
        rows,
        ids,
        outcomes,
        filing_date=rows.required_dates("filing_date", "filing date"),
        decided_on=rows.dates("decision_date", "decision date"),
        **{name: rows.prose(name) for name in TEXTS},
        **{name: rows.first(name, r"[;|\n]") for name in PARTIES},
        ipc=rows.prose("ipc"),
        inventor_count=pc.coalesce(rows.counts("inventor_count"), inventors),
        drawing_sheets=rows.counts("drawing_sheets"),
        simulated=rows.is_yes("simulated"),
    )


def published_texts(rows: Rows) -> None:
    """With no application number to go by, each goes by the number of its publication."""
    rows.reject(rows.text("publication_id").is_null(), "no publication number")
    emit_filed(
        rows,
        rows.text("publication_id"),
        filing_date=rows.dates("date", "filing date"),
        **{name: rows.prose(name) for name in TEXTS},
    )


def _outcome(text: str) -> str | None:
    plain = unicodedata.normalize("NFKC", text).casefold()
    return OUTCOME_OF.get(" ".join(re.findall(r"[^\W_]+", plain)))


SOURCES = [
    TableSource(
        "Own applications",
        own_applications,
        Rank.OWN_APPLICATIONS,
        "application_id|application_number|application_no|app_no|serial_number|serial_no "
        "filing_date|application_date|date_filed|filed|filed_on outcome|decision|result",
        "title|invention_title abstract claims description|specification ipc|ipc_codes "
        "applicant|applicants|assignee examiner firm|law_firm|agent inventors inventor_count "
        "drawing_sheets decision_date|decided_on simulated "
        "patent_number|patent_id|patent_no|patent|publication_number",
        handmade=True,
        of_applications=True,
        one_of=TEXTS,
    ),
    TableSource(
        "Published application texts",
        published_texts,
        Rank.OWN,
        "publication_id date claims description",
        "title abstract",
        of_applications=True,
    ),
]

"""The CSV files that J-PlatPat, the Japan Patent Office's search service, exports."""

import pyarrow as pa
import pyarrow.compute as pc

from patent_spark.records import applications as words
from patent_spark.records.arrays import as_text, map_distinct, null_unless, to_mask
from patent_spark.sources.common.applications import (
    EXPORT_DATES,
    emit_filed,
    emit_grants,
    emit_outcomes,
)
from patent_spark.sources.common.layout import Rank, TableSource
from patent_spark.sources.common.rows import Rows

# By a word in the stage or its detail. The first that is found counts.
STAGES = (
    (("有効", "消滅"), words.GRANTED),
    (("審査請求前", "審査中", "査定不服"), words.PENDING),
    (("みなし取下",), words.NEVER_EXAMINED),
    (("出願の取下", "出願の放棄"), words.WITHDRAWN),
    (("出願の拒絶",), words.REJECTED),
)
# The gazette's headings and line breaks, and the figure that goes with the abstract.
LAYOUT = r"(?s)<[Bb][Rr]>|^\(57\)|【要約】|[(\x{ff08}]修正有[)\x{ff09}]|【選択図】.*"


def export(rows: Rows) -> None:
    numbers = rows.text("出願番号")
    rows.drop(pc.starts_with(numbers, "実"), "utility model")
    ids = words.application_ids(numbers)
    rows.drop(pc.match_substring_regex(numbers, "^(PCT|WO)"), "not a Japanese application")
    rows.reject(~to_mask(pc.starts_with(ids, "JP")), "no Japanese application number")
    filing_date = rows.required_dates("出願日", "filing date")
    registered = rows.text("登録番号").is_valid()
    examined_text = to_mask(pc.match_substring_regex(rows.text("文献番号"), "^(特許|特公)"))
    title = rows.text("発明の名称")
    emit_grants(rows, ids, registered, title)
    emit_filed(
        rows,
        ids,
        ~examined_text,
        title=title,
        abstract=as_text(pc.replace_substring_regex(rows.text("要約"), LAYOUT, "")),
        ipc=rows.text("FI"),
        applicant=rows.first("出願人/権利者", "[,;]"),
    )
    outcomes = map_distinct(rows.joined("ステージ", "イベント詳細"), _outcome, pa.string())
    # Without a stage, a row shows only whether it has a registration number.
    listed = null_unless(pa.repeat(True, len(rows)), outcomes.is_null())
    emit_outcomes(rows, ids, outcomes, filing_date=filing_date, listed=listed)
    latest = pc.max_element_wise(filing_date, rows.dates("公知日", "publication date"))
    rows.emit(EXPORT_DATES, latest.is_valid(), key=latest.cast(pa.int32()).cast(pa.int64()))


def _outcome(stage: str) -> str | None:
    return next((outcome for parts, outcome in STAGES if any(p in stage for p in parts)), None)


SOURCES = [
    TableSource(
        "J-PlatPat export",
        export,
        Rank.J_PLATPAT,
        "文献番号 出願番号 出願日 発明の名称 登録番号",
        "公知日 出願人/権利者 FI 要約 ステージ イベント詳細",
        handmade=True,
        of_applications=True,
    )
]

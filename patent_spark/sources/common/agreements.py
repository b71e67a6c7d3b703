"""Which rows of an office's list of agreements are licences, and on what terms."""

import re
from datetime import date

import pyarrow as pa
import pyarrow.compute as pc

from patent_spark.sources.common.rows import Rows

COLUMNS = (
    "agreement_type|license_type|deal_type|contract_type|type_of_agreement type "
    "license_status|agreement_status exclusivity|exclusive|is_exclusive "
    "license_end|license_end_date|license_expiry|end_date|termination_date|terminated_on|until"
)
LICENCE = r"(?<!option to )(?<!option for )(?<!evaluation )\b(sub ?)?licen[cs]"
OTHER_AGREEMENTS = {
    "an option": r"option",
    "a confidentiality agreement": r"\b(nda|cda)\b|disclosure|confidential|secrecy",
    "a material transfer agreement": r"\bmta\b|material",
    "a research agreement": r"\b(sra|crada)\b|research|collaborat|evaluation",
    "an agreement between institutions": r"\biia\b|inter ?institution",
    "a preliminary agreement": r"\b(loi|mou)\b|term sheet|intent|memorandum",
    "an amendment": r"amendment",
    "an assignment": r"assignment|\bsale\b",
}
UNSIGNED = r"draft|negotiat|pending|propos|prospect|void|declin|not (executed|signed)|unsigned"
ENDED = r"terminat|expired|ended|inactive|cancel|lapsed"


def reasons_against(rows: Rows, is_portfolio: bool) -> pa.Array:
    """For each row that is no licence, what it is instead."""
    return pa.array([_reason(*cells) for cells in _terms(rows, is_portfolio)], pa.string())


def licence_texts(rows: Rows, is_portfolio: bool) -> pa.Array:
    """Worded as a record at the USPTO would be, as `EXCLUSIVE LICENSE UNTIL 2030-01-01`."""
    ends = rows.any_dates("license_end", "end date")
    if not is_portfolio:
        ends = pc.coalesce(ends, rows.any_dates("expiry_date", "end date"))
    columns = _terms(rows, is_portfolio), _words(rows.text("exclusivity")), ends.to_pylist()
    texts = [_text(*terms, scope, end) for terms, scope, end in zip(*columns, strict=True)]
    return pa.array(texts, pa.string())


def _terms(rows: Rows, is_portfolio: bool) -> list[tuple[str, str]]:
    """Each row's type and status. In a list of patents, the bare headers are the patent's."""
    kind, status = rows.text("agreement_type"), rows.text("license_status")
    if not is_portfolio:
        kind, status = (
            pc.coalesce(kind, rows.text("type")),
            pc.coalesce(status, rows.text("status")),
        )
    return list(zip(_words(kind), _words(status), strict=True))


def _words(texts: pa.Array) -> list[str]:
    return [" ".join(re.findall(r"[^\W_]+", (text or "").casefold())) for text in texts.to_pylist()]


def _reason(kind: str, status: str) -> str | None:
    others = (name for name, pattern in OTHER_AGREEMENTS.items() if re.search(pattern, kind))
    other = next(others, None)
    if other and (not re.search(LICENCE, kind) or re.search("licen.e (option|amendment)", kind)):
        return f"{other}, which is no licence"
    return "not signed" if re.search(UNSIGNED, status) else None


def _text(kind: str, status: str, exclusivity: str, ends_on: date | None) -> str:
    said = f"{exclusivity} {kind}"
    scope = ""
    if re.search(r"^(no|n|false|0)\b|\bnon ?excl", said):
        scope = "NON-EXCLUSIVE "
    elif re.search(r"^(yes|y|true|1|x)\b|excl|sole", said):
        scope = "EXCLUSIVE "
    end = f" UNTIL {ends_on}" if ends_on else ", NOW OVER" * bool(re.search(ENDED, status))
    return f"{scope}LICENSE{end} (OWN RECORDS)"

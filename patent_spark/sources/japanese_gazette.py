"""The Japan Patent Office's gazettes: its own DTD up to 2021, and WIPO's ST.96 since."""

from collections.abc import Iterable
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from patent_spark.records.applications import TEXTS, application_ids
from patent_spark.records.arrays import to_mask
from patent_spark.sources.common.applications import emit_filed, emit_grants
from patent_spark.sources.common.layout import Rank, XmlSource
from patent_spark.sources.common.rows import Rows
from patent_spark.sources.common.xml import text_of

OTHERS = (
    "kind",
    "number",
    "filed",
    "registered",
    "ipc",
    "applicant",
    "firm",
    "inventors",
    "figures",
)
SCHEMA = pa.schema(dict.fromkeys((*TEXTS, *OTHERS), pa.string()))
ST96_RECORDS = (
    "jppat:UnexaminedPatentPublication",
    "jppat:InternationalPatentPublication",
    "jppat:RegisteredPatentPublication",
    "jputl:RegisteredUtilityModelPublication",
)


def own_dtd(document: Any) -> dict[str, Any]:
    """`jp-official-gazette`. Amendments follow the text as filed, and are left out."""
    (front,) = document.findall("bibliographic-data")[:1] or [document]
    claims = ((claim.get("num"), claim) for claim in document.iterfind("claims/claim"))
    return {
        "kind": front.findtext("publication-reference/document-id/kind"),
        "number": front.findtext("application-reference/document-id/doc-number"),
        "filed": front.findtext("application-reference/document-id/date"),
        "registered": front.findtext("*/printed-with-grant/document-id/date"),
        "title": text_of(front.find("invention-title")),
        "abstract": text_of(document.find("abstract")),
        "claims": _claims(claims),
        "description": text_of(document.find("description")),
        "ipc": _codes(front.iterfind("classification-ipc/*")),
        "applicant": text_of(front.find(".//applicant/addressbook/name")),
        "firm": text_of(front.find(".//agent/addressbook/name")),
        "inventors": str(len(front.findall("parties/inventors/inventor")) or ""),
        "figures": str(len(document.findall("drawings/figure"))),
    }


def st96(document: Any) -> dict[str, Any]:
    """Any of `ST96_RECORDS`."""
    (front,) = document.xpath("*[contains(local-name(), 'BibliographicData')][1]") or [document]
    claims = (
        (claim.findtext("{*}ClaimNumber"), claim.find("{*}ClaimText"))
        for claim in document.iterfind("{*}Claims/{*}Claim")
    )
    return {
        "kind": front.findtext("{*}PlainLanguageDesignationText"),
        "number": front.findtext("{*}ApplicationIdentification/*/{*}ApplicationNumberText"),
        "filed": front.findtext("{*}ApplicationIdentification/{*}FilingDate"),
        "registered": front.findtext("{*}RegistrationDate"),
        "title": text_of(front.find("{*}InventionTitle")),
        "abstract": text_of(document.find("{*}Abstract")),
        "claims": _claims(claims),
        "description": text_of(document.find("{*}Description")),
        "ipc": _codes(front.iterfind("{*}IPCClassification/*")),
        "applicant": text_of(front.find(".//{*}Applicant//{*}EntityName")),
        "firm": text_of(front.find(".//{*}RegisteredPractitioner//{*}EntityName")),
        "inventors": str(len(front.findall(".//{*}Inventor")) or ""),
        "figures": str(len(document.findall("{*}Drawings/{*}Figure"))),
    }


def _claims(claims: Iterable[tuple[str | None, Any]]) -> str:
    return "\n".join(
        f"【請求項{number or place}】{text_of(claim) or ''}"
        for place, (number, claim) in enumerate(claims, start=1)
    )


def _codes(elements: Iterable[Any]) -> str:
    return "; ".join(filter(None, map(text_of, elements)))


def documents(rows: Rows) -> None:
    kinds = rows.text("kind")
    rows.drop(pc.match_substring(kinds, "実用新案"), "utility model")
    ids = application_ids(pc.binary_join_element_wise("JP", rows.text("number"), ""))
    rows.reject(~to_mask(pc.match_substring_regex(ids, r"^JP\d{10}$")), "no application number")
    filing_date = rows.dates("filed", "filing date")
    is_grant = to_mask(pc.starts_with(kinds, "特許公報"))
    registered = rows.dates("registered", "registration date")
    emit_grants(
        rows, ids, is_grant, rows.text("title"), filing_date=filing_date, decided_on=registered
    )
    emit_filed(
        rows,
        ids,
        ~is_grant,
        filing_date=filing_date,
        **{name: rows.prose(name) for name in TEXTS},
        **{name: rows.text(name) for name in ("ipc", "applicant", "firm")},
        inventor_count=rows.counts("inventors"),
        drawing_sheets=rows.counts("figures"),  # the gazette has figures, not sheets
    )


SOURCES = [
    XmlSource(
        "Japanese gazette",
        documents,
        Rank.FULL_TEXT,
        {"jp-official-gazette": own_dtd} | dict.fromkeys(ST96_RECORDS, st96),
        SCHEMA,
    )
]

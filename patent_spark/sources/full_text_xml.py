"""The USPTO's weekly full text of grants and applications, in its layouts since 2001."""

from collections.abc import Iterable
from typing import Any

import pyarrow as pa

from patent_spark.ingestion.documents import cited_patents, emit_documents
from patent_spark.ingestion.formats.xml_records import text_of
from patent_spark.ingestion.rows import Rows
from patent_spark.ingestion.source import Rank, XmlSource
from patent_spark.records.arrays import tidy_lists
from patent_spark.records.claims import CANCELLED
from patent_spark.records.numbers import application_ids, cpc_codes, publication_ids

TEXTS = ("number", "date", "application", "filed", "publication", "title", "abstract", "claims")
SCHEMA = pa.schema(
    dict.fromkeys(TEXTS, pa.string())
    | dict.fromkeys(("cpc", "assignees", "inventors", "cited"), pa.list_(pa.string()))
)
CPC_LEVELS = ("section", "class", "subclass", "main-group")


def since_2005(document: Any) -> dict[str, Any]:
    """`us-patent-grant` and `us-patent-application`, version 4."""
    (front,) = document.xpath("*[starts-with(name(), 'us-bibliographic-data')][1]") or [document]
    codes = front.iterfind("classifications-cpc/*/classification-cpc")
    inventors = "*/inventors/inventor | */applicants/applicant[@app-type='applicant-inventor']"
    return {
        "number": front.findtext("publication-reference/document-id/doc-number"),
        "date": front.findtext("publication-reference/document-id/date"),
        "application": front.findtext("application-reference/document-id/doc-number"),
        "filed": front.findtext("application-reference/document-id/date"),
        "publication": front.findtext("*/related-publication/document-id[country='US']/doc-number"),
        "title": text_of(front.find("invention-title")),
        "abstract": _paragraphs(document.iterfind("abstract/p")),
        "claims": front.findtext("number-of-claims") or _count(document.iterfind("claims/claim")),
        "cpc": [
            f"{''.join(code.findtext(n, '') for n in CPC_LEVELS)}/{code.findtext('subgroup', '')}"
            for code in codes
        ],
        "assignees": _names(front.iterfind("assignees/assignee"), "orgname first-name last-name"),
        "inventors": _names(front.xpath(inventors), "first-name last-name"),
        "cited": [n.text for n in front.xpath("*/*/patcit/document-id[country='US']/doc-number")],
    }


def early_application(document: Any) -> dict[str, Any]:
    """`patent-application-publication`, of 2001 to 2004."""
    (front,) = document.findall("subdoc-bibliographic-information")[:1] or [document]
    return {
        "number": front.findtext("document-id/doc-number"),
        "date": front.findtext("document-id/document-date"),
        "application": front.findtext("domestic-filing-data/application-number/doc-number"),
        "filed": front.findtext("domestic-filing-data/filing-date"),
        "title": text_of(front.find("technical-information/title-of-invention")),
        "abstract": _paragraphs(document.iterfind("subdoc-abstract/paragraph")),
        "claims": _count(document.iterfind("subdoc-claims/claim")),
        "assignees": _names(front.iterfind("assignee"), "organization-name given-name family-name"),
        "inventors": _names(front.iterfind("inventors/*"), "given-name family-name"),
    }


def early_grant(document: Any) -> dict[str, Any]:
    """`PATDOC`, with numbered tags: SGML in 2001 and XML up to 2004."""
    paths = {
        "number": "b110",
        "date": "b140",
        "application": "b210",
        "filed": "b220",
        "title": "b540",
        "claims": "b577",
    }
    # A cited document names its country only if that is not the US.
    cited = document.xpath(".//b561//doc[not(.//ctry) or normalize-space(.//ctry)='US']/dnum")
    return {name: text_of(document.find(f".//{tag}")) for name, tag in paths.items()} | {
        "abstract": _paragraphs(document.iterfind(".//sdoab//para")),
        "assignees": _names(document.iterfind(".//b731"), "onm fnm snm"),
        "inventors": _names(document.iterfind(".//b721"), "fnm snm"),
        "cited": list(map(text_of, cited)),
    }


def _paragraphs(elements: Iterable[Any]) -> str:
    return " ".join(filter(None, map(text_of, elements)))


def _names(parties: Iterable[Any], tags: str) -> list[str]:
    return [_paragraphs(party.find(f".//{tag}") for tag in tags.split()) for party in parties]


def _count(claims: Iterable[Any]) -> str | None:
    standing = [not CANCELLED.match(text_of(claim) or "") for claim in claims]
    return str(sum(standing)) if standing else None


def documents(rows: Rows) -> None:
    issued = rows.required_dates("date", "publication date")
    emit_documents(
        rows,
        rows.text("number"),
        issued,
        issued,
        application_id=application_ids(rows.text("application")),
        publication_id=publication_ids(rows.text("publication")),
        filing_date=rows.dates("filed", "filing date"),
        title=rows.text("title"),
        abstract=rows.text("abstract"),
        cpc=tidy_lists(rows.column("cpc"), cpc_codes),
        assignees=rows.lists("assignees"),
        inventors=rows.lists("inventors"),
        claim_count=rows.counts("claims"),
        **cited_patents(*rows.items("cited"), len(rows)),
    )


SOURCES = [
    XmlSource(
        "USPTO full text",
        documents,
        Rank.FULL_TEXT,
        {
            "us-patent-grant": since_2005,
            "us-patent-application": since_2005,
            "patent-application-publication": early_application,
            "PATDOC": early_grant,
        },
        SCHEMA,
        omit=("description", "subdoc-description", "SDODE", "SDODR"),
        sgml=("PATDOC",),
    )
]

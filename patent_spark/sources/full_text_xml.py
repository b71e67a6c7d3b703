"""The USPTO's weekly full text of grants and applications, in its layouts since 2001."""

from collections.abc import Iterable
from itertools import starmap
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from lxml import etree

from patent_spark.records.arrays import tidy_lists
from patent_spark.records.claims import CANCELLED, is_independent
from patent_spark.records.numbers import application_ids, cpc_codes, patent_ids, publication_ids
from patent_spark.sources.common.applications import emit_filed, emit_grants
from patent_spark.sources.common.documents import cited_patents, emit_documents
from patent_spark.sources.common.layout import Rank, XmlSource
from patent_spark.sources.common.rows import Rows
from patent_spark.sources.common.xml import text_of

TEXTS = ("number", "date", "application", "filed", "publication", "title", "abstract")
TERM = ("earliest_filing", "extension", "disclaimed_after", "reissue_of")
# The filing dates from which a term may count.
EARLIER_FILINGS = etree.XPath(
    "us-related-documents/*[self::continuation or self::continuation-in-part or self::division]"
    "/relation/parent-doc//document-id[not(parent::parent-grant-document)]/date/text()"
    " | pct-or-regional-filing-data/document-id/date/text()"
)
COUNTS = ("claim_count", "independent_claim_count", "drawing_sheets")
AS_FILED = ("kind", "claims", "description", "ipc", "applicant", "firm")
SCHEMA = pa.schema(
    dict.fromkeys(TEXTS + TERM + COUNTS + AS_FILED, pa.string())
    | dict.fromkeys(("cpc", "assignees", "inventors", "cited"), pa.list_(pa.string()))
)
CODE_LEVELS = ("section", "class", "subclass", "main-group")


def since_2005(document: Any) -> dict[str, Any]:
    """`us-patent-grant` and `us-patent-application`, version 4."""
    (front,) = document.xpath("*[starts-with(name(), 'us-bibliographic-data')][1]") or [document]
    codes = front.iterfind("classifications-cpc/*/classification-cpc")
    inventors = "*/inventors/inventor | */applicants/applicant[@app-type='applicant-inventor']"
    claims = _claims(document.iterfind("claims/claim"))
    return {
        **(_as_filed(document, front, claims) if document.tag != "us-patent-grant" else {}),
        "number": front.findtext("publication-reference/document-id/doc-number"),
        "date": front.findtext("publication-reference/document-id/date"),
        "application": front.findtext("application-reference/document-id/doc-number"),
        "filed": front.findtext("application-reference/document-id/date"),
        "publication": front.findtext("*/related-publication/document-id[country='US']/doc-number"),
        "title": text_of(front.find("invention-title")),
        "abstract": _paragraphs(document.iterfind("abstract/p")),
        "claim_count": front.findtext("number-of-claims") or _count(claims),
        "independent_claim_count": _count_independent(claims),
        "earliest_filing": min(map(str, EARLIER_FILINGS(front)), default=None),
        "extension": front.findtext("us-term-of-grant/us-term-extension"),
        "disclaimed_after": front.findtext("us-term-of-grant/disclaimer/date"),
        "reissue_of": front.findtext("*/reissue//parent-grant-document/document-id/doc-number"),
        "cpc": _codes(codes),
        "assignees": _names(front.iterfind("assignees/assignee"), "orgname first-name last-name"),
        "inventors": _names(front.xpath(inventors), "first-name last-name"),
        "cited": [n.text for n in front.xpath("*/*/patcit/document-id[country='US']/doc-number")],
    }


def _as_filed(document: Any, front: Any, claims: list[str]) -> dict[str, Any]:
    """What only an application gives. A grant's text and parties have been through examination."""
    codes = _codes(front.iterfind("classifications-ipcr/classification-ipcr"))
    applicants = "assignees/assignee//orgname | */us-applicants/us-applicant//orgname"
    firms = "*/agents/agent//orgname | */correspondence-address/addressbook/name"
    return {
        "kind": front.findtext("publication-reference/document-id/kind"),
        "claims": "\n".join(claims),
        "description": text_of(document.find("description")),
        "ipc": "; ".join(codes + front.xpath("classification-ipc/*/text()")),
        "applicant": front.xpath(f"string({applicants})"),
        # An attorney's name may come before the firm's.
        "firm": front.xpath(f"string({firms})").rpartition(";")[2],
        "drawing_sheets": _sheets(document.iterfind("drawings/figure")),
    }


def early_application(document: Any) -> dict[str, Any]:
    """`patent-application-publication`, of 2001 to 2004."""
    (front,) = document.findall("subdoc-bibliographic-information")[:1] or [document]
    claims = _claims(document.iterfind("subdoc-claims/claim"))
    return {
        "number": front.findtext("document-id/doc-number"),
        "date": front.findtext("document-id/document-date"),
        "application": front.findtext("domestic-filing-data/application-number/doc-number"),
        "filed": front.findtext("domestic-filing-data/filing-date"),
        "title": text_of(front.find("technical-information/title-of-invention")),
        "abstract": _paragraphs(document.iterfind("subdoc-abstract/paragraph")),
        "claim_count": _count(claims),
        "kind": front.findtext("document-id/kind-code"),
        "claims": "\n".join(claims),
        "description": text_of(document.find("subdoc-description")),
        "ipc": "; ".join(front.xpath("technical-information/classification-ipc/*/ipc/text()")),
        "applicant": front.findtext("assignee/organization-name"),
        "firm": front.findtext("correspondence-address/name-1"),
        "drawing_sheets": _sheets(document.iterfind("subdoc-drawings/figure")),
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
        "claim_count": "b577",
    }
    # A cited document names its country only if that is not the US.
    cited = document.xpath(".//b561//doc[not(.//ctry) or normalize-space(.//ctry)='US']/dnum")
    return {name: text_of(document.find(f".//{tag}")) for name, tag in paths.items()} | {
        "abstract": _paragraphs(document.iterfind(".//sdoab//para")),
        "independent_claim_count": _count_independent(_claims(document.iterfind(".//clm"))),
        "assignees": _names(document.iterfind(".//b731"), "onm fnm snm"),
        "inventors": _names(document.iterfind(".//b721"), "fnm snm"),
        "cited": list(map(text_of, cited)),
    }


def _paragraphs(elements: Iterable[Any]) -> str:
    return " ".join(filter(None, map(text_of, elements)))


def _names(parties: Iterable[Any], tags: str) -> list[str]:
    return [_paragraphs(party.find(f".//{tag}") for tag in tags.split()) for party in parties]


def _codes(codes: Iterable[Any]) -> list[str]:
    return [
        f"{''.join(code.findtext(n, '') for n in CODE_LEVELS)}/{code.findtext('subgroup', '')}"
        for code in codes
    ]


def _claims(claims: Iterable[Any]) -> list[str]:
    return [etree.tostring(claim, method="text", encoding=str).strip() for claim in claims]


def _count(claims: list[str]) -> str | None:
    return str(sum(not CANCELLED.match(claim) for claim in claims)) if claims else None


def _count_independent(claims: list[str]) -> str | None:
    standing = [(claim, n) for n, claim in enumerate(claims, 1) if not CANCELLED.match(claim)]
    return str(sum(starmap(is_independent, standing))) if claims else None


def _sheets(figures: Iterable[Any]) -> str:
    """Figure 0 is the front page's copy of one of the others."""
    return str(sum(not figure.get("id", "").endswith("D00000") for figure in figures))


def documents(rows: Rows) -> None:
    issued = rows.required_dates("date", "publication date")
    ids, filing_date = application_ids(rows.text("application")), rows.dates("filed", "filing date")
    emit_documents(
        rows,
        rows.text("number"),
        issued,
        issued,
        application_id=ids,
        publication_id=publication_ids(rows.text("publication")),
        filing_date=filing_date,
        title=rows.text("title"),
        abstract=rows.text("abstract"),
        cpc=tidy_lists(rows.column("cpc"), cpc_codes),
        assignees=rows.lists("assignees"),
        inventors=rows.lists("inventors"),
        claim_count=rows.counts("claim_count"),
        independent_claim_count=rows.counts("independent_claim_count"),
        earliest_filing_date=rows.dates("earliest_filing", "parent's filing date"),
        term_extension_days=rows.counts("extension"),
        disclaimed_after=rows.any_dates("disclaimed_after", "disclaimer date"),
        reissue_of=patent_ids(rows.text("reissue_of")),
        **cited_patents(*rows.items("cited"), len(rows)),
    )
    is_utility_grant = pc.ascii_is_decimal(patent_ids(rows.text("number")))
    emit_grants(
        rows, ids, is_utility_grant, rows.text("title"), filing_date=filing_date, decided_on=issued
    )
    emit_filed(
        rows,
        ids,
        pc.equal(rows.text("kind"), "A1"),  # a republication may hold amended claims
        filing_date=filing_date,
        **{name: rows.prose(name) for name in ("title", "abstract", *AS_FILED[1:])},
        inventor_count=pc.list_value_length(rows.lists("inventors")),
        drawing_sheets=rows.counts("drawing_sheets"),
    )


SOURCES = [
    XmlSource(
        "USPTO full-text XML",
        documents,
        Rank.FULL_TEXT,
        {
            "us-patent-grant": since_2005,
            "us-patent-application": since_2005,
            "patent-application-publication": early_application,
            "PATDOC": early_grant,
        },
        SCHEMA,
        omit={"us-patent-grant": ("description",), "PATDOC": ("SDODE", "SDODR")},
        sgml=("PATDOC",),
        version=2,
    )
]

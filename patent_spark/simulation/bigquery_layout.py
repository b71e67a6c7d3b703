"""Writes simulated data as a BigQuery export of publications and as the USPTO's assignment XML."""

import json
from datetime import date
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

import pyarrow as pa

BATCH_ROWS = 5_000
OPENING = (
    '<?xml version="1.0" encoding="utf-8"?>\n<us-patent-assignments dtd-version="1.0">\n'
    "<action-key-code>DA</action-key-code>\n<patent-assignments>\n"
)
CLOSING = "</patent-assignments>\n</us-patent-assignments>\n"
NUMBER_KINDS = {"application_id": "X0", "publication_id": "A1", "patent_id": "B2"}


class Writer:
    """Appends each chunk to the two files."""

    def __init__(self, folder: Path) -> None:
        self._patents = (folder / "publications.jsonl").open("w", encoding="utf-8")
        self._records = (folder / "assignments.xml").open("w", encoding="utf-8")
        self._records.write(OPENING)

    def write_patents(self, patents: pa.Table) -> None:
        for batch in patents.to_batches(BATCH_ROWS):
            self._patents.writelines(json.dumps(publication(p)) + "\n" for p in batch.to_pylist())

    def write_records(self, records: pa.Table) -> None:
        for batch in records.to_batches(BATCH_ROWS):
            self._records.writelines(map(_assignment, batch.to_pylist()))

    def close(self) -> None:
        self._records.write(CLOSING)
        self._records.close()
        self._patents.close()


def publication(patent: dict[str, Any]) -> dict[str, Any]:
    """A row of `patents.publications`, with integers as strings, as a JSON export has them."""
    application = patent["application_id"]
    claims = "\n".join(f"{number + 1}. A device." for number in range(patent["claim_count"]))
    return {
        "publication_number": f"US-{patent['patent_id']}-B2",
        "application_number": f"US-{patent['filing_date'].year}{application}-A",
        "country_code": "US",
        "kind_code": "B2",
        "application_number_formatted": f"US{application}",
        "title_localized": _english(patent["title"]),
        "abstract_localized": _english(patent["abstract"]),
        "claims_localized": _english(claims),
        "publication_date": _digits(patent["grant_date"]),
        "filing_date": _digits(patent["filing_date"]),
        "grant_date": _digits(patent["grant_date"]),
        "assignee": patent["assignees"],
        "assignee_harmonized": [{"name": n, "country_code": "US"} for n in patent["assignees"]],
        "cpc": [{"code": code, "inventive": True} for code in patent["cpc"]],
        "citation": [{"publication_number": f"US-{cited}-A"} for cited in patent["citations"]],
        "entity_status": "simulated",
    }


def _english(text: str | None) -> list[dict[str, Any]]:
    return [{"text": text, "language": "en", "truncated": False}] if text else []


def _digits(day: date) -> str:
    return day.strftime("%Y%m%d")


def _assignment(record: dict[str, Any]) -> str:
    recorded = f"<date>{_digits(record['recorded_on'])}</date>"
    executed = f"<execution-date><date>{_digits(record['executed_on'])}</date></execution-date>"
    assignors = "".join(
        f"<patent-assignor><name>{escape(name)}</name>{executed}</patent-assignor>"
        for name in record["assignors"]
    )
    assignees = "".join(
        f"<patent-assignee><name>{escape(name)}</name></patent-assignee>"
        for name in record["assignees"]
    )
    return (
        f"<patent-assignment><assignment-record><reel-no>{record['reel']}</reel-no>"
        f"<frame-no>{record['frame']}</frame-no><last-update-date>{recorded}</last-update-date>"
        f"<purge-indicator>N</purge-indicator><recorded-date>{recorded}</recorded-date>"
        f"<conveyance-text>{escape(record['convey_text'])}</conveyance-text></assignment-record>"
        f"<patent-assignors>{assignors}</patent-assignors>"
        f"<patent-assignees>{assignees}</patent-assignees>"
        f"<patent-properties>{''.join(map(_property, record['properties']))}</patent-properties>"
        "</patent-assignment>\n"
    )


def _property(numbers: dict[str, str | None]) -> str:
    documents = "".join(
        f"<document-id><country>US</country><doc-number>{numbers[name]}</doc-number>"
        f"<kind>{kind}</kind></document-id>"
        for name, kind in NUMBER_KINDS.items()
        if numbers[name]
    )
    return f"<patent-property>{documents}</patent-property>"

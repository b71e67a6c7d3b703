"""A user's own licences: a patent or docket number and a date, with any licensee and terms."""

import hashlib
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from patent_spark.platform.arrays import list_items
from patent_spark.records.arrays import as_lists, null_unless, to_mask
from patent_spark.records.dates import FIRST_CONVEYANCE
from patent_spark.records.kinds import plain_text
from patent_spark.records.numbers import application_ids, is_foreign, patent_ids, publication_ids
from patent_spark.records.schemas import FIRST_OWN_KEY, NUMBERS
from patent_spark.sources import own_patents
from patent_spark.sources.common import agreements
from patent_spark.sources.common.layout import Rank, TableSource
from patent_spark.sources.common.rows import Rows
from patent_spark.sources.own_patents import NAME_SEPARATOR

LICENSE_DATE = (
    "license_date|licensed_on|date_licensed|date_of_license|licensed_date"
    "|license_effective_date|license_start_date|license_signed"
)
OTHER_DATE = (
    "date|effective_date|agreement_date|execution_date|executed_on|date_executed|date_signed"
    "|signed|signed_on|deal_date|start_date|licensing_date"
)
# One deal may list several patents in a cell. A comma within a number has no space after it.
NUMBER_SEPARATOR = r"[;|\n&]|,\s+|\s+and\s+"


def licences(rows: Rows) -> None:
    date_column = "license_date" if rows.has("license_date") else "date"
    # In a list of a whole portfolio, a row without a date is a patent that was never licensed.
    is_portfolio = rows.has("grant_date")
    unlicensed = to_mask(rows.text(date_column).is_null()) & to_mask(
        rows.text("licensee").is_null()
    )
    unlicensed &= is_portfolio
    reasons = agreements.reasons_against(rows, is_portfolio)
    for reason in reasons.drop_null().unique().to_pylist():
        # In a portfolio the row stays, since it is also a patent.
        (rows.note if is_portfolio else rows.drop)(pc.equal(reasons, reason), reason)
    unlicensed |= to_mask(reasons.is_valid())
    dates = rows.required_dates(date_column, "licence date", FIRST_CONVEYANCE, exempt=unlicensed)
    if is_portfolio:
        own_patents.emit_patents(rows, unlicensed)
    numberless = pc.coalesce(rows.text("patent_number"), rows.text("application_id")).is_null()
    dockets = null_unless(own_patents.docket_keys(rows), numberless)
    properties = _properties(rows, ~unlicensed & to_mask(dockets.is_null()))
    licensees = rows.split("licensee" if rows.has("licensee") else "company", NAME_SEPARATOR)
    named = zip(properties.to_pylist(), dockets.to_pylist(), strict=True)
    rows.emit(
        "conveyances",
        ~unlicensed,
        key=_keys([a or b for a, b in named], dates.to_pylist(), licensees.to_pylist()),
        convey_text=agreements.licence_texts(rows, is_portfolio),
        executed_on=dates,
        recorded_on=dates,
        assignees=licensees,
        properties=properties,
        docket=dockets,
    )


def _properties(rows: Rows, licensed: np.ndarray) -> pa.Array:
    """A licence signed before the grant may give an application or publication number."""
    listed = rows.split("patent_number", NUMBER_SEPARATOR)
    applications = application_ids(rows.text("application_id"))
    as_serial = pc.replace_substring_regex(applications, r"^(\d\d)", r"\1/")
    fallback = as_lists(
        np.flatnonzero(to_mask(as_serial.is_valid())), as_serial.drop_null(), len(rows)
    )
    owners, written = list_items(pc.coalesce(listed, fallback))
    patents, publications = patent_ids(written), publication_ids(written)
    unmatched = pc.and_(patents.is_null(), publications.is_null())
    numbers = [patents, null_unless(application_ids(written), unmatched), publications]
    known = to_mask(pc.coalesce(*numbers).is_valid())
    foreign = to_mask(is_foreign(written))

    def any_item(mask: np.ndarray) -> np.ndarray:
        return np.bincount(owners[mask], minlength=len(rows)) > 0

    rows.reject(licensed & any_item(~known & ~foreign), "no US patent number")
    rows.drop(licensed & any_item(foreign) & ~any_item(known), "not a US document")
    rows.reject(licensed & ~any_item(known), "no US patent number")
    items = pa.StructArray.from_arrays(numbers, NUMBERS).filter(known)
    return as_lists(owners[known], items, len(rows))


def _keys(*columns: list[Any]) -> pa.Array:
    """From the content, so that the same licence in a later file is the same record."""
    cells = zip(*columns, strict=True)
    texts = (plain_text(" ".join(map(str, row))) for row in cells)
    digests = (hashlib.blake2b(text.encode(), digest_size=7).hexdigest() for text in texts)
    return pa.array([FIRST_OWN_KEY + int(digest, 16) for digest in digests], pa.int64())


def _is_about_licences(found: set[str], width: int) -> bool:
    """A bare `date` might be any date, unless a licensee or nothing else stands beside it."""
    names_party = "licensee" in found or ("company" in found and "grant_date" not in found)
    return "license_date" in found or ("date" in found and (names_party or width == 2))


SOURCES = [
    TableSource(
        "Own licences",
        licences,
        Rank.OWN,
        "",
        f"{own_patents.NUMBER} {LICENSE_DATE} {OTHER_DATE} {own_patents.COLUMNS} "
        f"{agreements.COLUMNS} company|company_name|counterparty|partner",
        one_of=("patent_number", "docket"),
        version=2,
        handmade=True,
        accepts=_is_about_licences,
    )
]

"""The USPTO's daily and backfile assignment XML."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from patent_spark.records.arrays import as_lists, null_unless, to_mask
from patent_spark.records.dates import FIRST_CONVEYANCE, earliest_dates, parse_dates, plausible
from patent_spark.records.numbers import application_ids, patent_ids, publication_ids, whole_numbers
from patent_spark.records.schemas import FRAMES_PER_REEL, NUMBERS
from patent_spark.sources.assignment_dataset import record_columns
from patent_spark.sources.common.layout import Rank, XmlSource
from patent_spark.sources.common.rows import Rows

# The dataset's name for each element of a record's heading.
HEADING = {
    "reel-no": "reel_no",
    "frame-no": "frame_no",
    "purge-indicator": "purge_in",
    "conveyance-text": "convey_text",
    "last-update-date": "last_update_dt",
    "recorded-date": "record_dt",
}
TEXTS = pa.list_(pa.string())
SCHEMA = pa.schema(
    dict.fromkeys(HEADING.values(), pa.string())
    | {"assignors": TEXTS, "assignees": TEXTS, "execution_dates": TEXTS}
    | {"properties": pa.list_(pa.struct(dict.fromkeys(NUMBERS, pa.string())))}
)
WANTED = (*HEADING, "patent-assignor", "patent-assignee", "patent-property")


def extract(record: Any) -> dict[str, Any]:
    """One pass over the record: a search for each field would take several times as long."""
    row: dict[str, Any] = {name: [] for name in SCHEMA.names[len(HEADING) :]}
    for element in record.iter(WANTED):
        tag = element.tag
        if tag in HEADING:
            row[HEADING[tag]] = _value(element)
        elif tag == "patent-property":
            row["properties"].append(_numbers(element))
        else:
            names = row["assignors" if tag == "patent-assignor" else "assignees"]
            for part in element.iterchildren("name", "execution-date"):
                (names if part.tag == "name" else row["execution_dates"]).append(_value(part))
    return row


def _value(element: Any) -> str | None:
    """Dates are wrapped in an element of their own."""
    return element[0].text if len(element) and element[0].tag == "date" else element.text


def _numbers(listed: Any) -> dict[str, str]:
    """`kind` is not the official code here: it only tells the three numbers apart."""
    numbers = {}
    for document in listed.iterchildren("document-id"):
        fields = {field.tag: field.text for field in document}
        number, kind = fields.get("doc-number") or "", (fields.get("kind") or "").strip()
        if (fields.get("country") or "US").strip() != "US":
            continue
        if kind == "X0":
            numbers["application_id"] = number
        else:
            numbers["publication_id" if len(number.strip()) > 9 else "patent_id"] = number
    return numbers


def records(rows: Rows) -> None:
    reel, frame = whole_numbers(rows.text("reel_no")), whole_numbers(rows.text("frame_no"))
    possible = to_mask(pc.and_(pc.less(reel, 10**7), pc.less(frame, FRAMES_PER_REEL)))
    rows.reject(~possible, "no reel and frame")
    heading = record_columns(rows, pc.add(pc.multiply(reel, FRAMES_PER_REEL), frame))

    signers, written = rows.items("execution_dates")
    executed_on = earliest_dates(
        signers, plausible(parse_dates(written), FIRST_CONVEYANCE), len(rows)
    )
    dated = to_mask(rows.lists("execution_dates").is_valid())
    rows.note(dated & to_mask(executed_on.is_null()), "impossible execution date")

    owners, listed = rows.items("properties")
    normalisers = (patent_ids, application_ids, publication_ids)
    numbers = [normalise(raw) for normalise, raw in zip(normalisers, listed.flatten(), strict=True)]
    numbered = to_mask(pc.coalesce(*numbers).is_valid())
    items = pa.StructArray.from_arrays(numbers, NUMBERS).filter(numbered)
    properties = as_lists(owners[numbered], items, len(rows))
    rows.note(
        to_mask(properties.is_null()) & ~to_mask(heading["purged"]),
        "no US patent, application or publication number",
    )
    # The backfile lists some patents only by a PCT or provisional number. Such a record cannot
    # withdraw a property, so its list adds to that of an earlier copy.
    provisional = pc.match_substring_regex(numbers[1], "^6[0-3]")
    vague = ~numbered | (to_mask(provisional) & to_mask(numbers[0].is_null()))
    is_partial = np.bincount(owners[vague], minlength=len(rows)) > 0
    none = pa.scalar([], properties.type)
    properties = pc.fill_null(properties, none)
    rows.emit(
        "conveyances",
        executed_on=executed_on,
        assignors=rows.lists("assignors"),
        assignees=rows.lists("assignees"),
        properties=null_unless(properties, ~is_partial),
        more_properties=pc.if_else(is_partial, properties, none),
        **heading,
    )


SOURCES = [
    XmlSource(
        "Assignment XML",
        records,
        Rank.ASSIGNMENT_XML,
        {"patent-assignment": extract},
        SCHEMA,
        envelope="us-patent-assignments",
        version=2,
    )
]

"""The USPTO's maintenance fee events, `MaintFeeEvents_YYYYMMDD.txt`. Each release has them all."""

import pyarrow as pa
import pyarrow.compute as pc

from patent_spark.records.arrays import map_distinct
from patent_spark.records.numbers import patent_ids, patent_keys
from patent_spark.sources.common.layout import FixedWidthSource, Rank
from patent_spark.sources.common.rows import Rows

ENTITY_SIZES = {"N": "large", "Y": "small", "M": "micro"}


def fee_events(rows: Rows) -> None:
    ids = patent_ids(pc.ascii_ltrim(rows.text("patent"), "0"))  # zeros come before a prefix too
    rows.reject(ids.is_null(), "no US patent number")
    rows.emit(
        "fee_events",
        key=patent_keys(ids),
        entered_on=rows.required_dates("entered", "date of entry"),
        code=rows.text("code"),
        entity_size=map_distinct(rows.text("entity"), ENTITY_SIZES.get, pa.string()),
    )


SOURCES = [
    FixedWidthSource(
        "Maintenance fee events",
        fee_events,
        Rank.FEE_EVENTS,
        r"[0-9A-Z ]{13} .{8} . .{8} .{8} [0-9 ]{8} \S{3}",
        {"patent": (1, 13), "entity": (24, 24), "entered": (44, 51), "code": (53, 57)},
        cumulative=True,
    )
]

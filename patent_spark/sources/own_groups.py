"""A user's table of which parties belong to which corporate group, and of what type they are."""

import pyarrow as pa
import pyarrow.compute as pc

from patent_spark.records.arrays import null_unless
from patent_spark.records.parties import TYPES, party_keys
from patent_spark.sources.common.layout import Rank, TableSource
from patent_spark.sources.common.rows import Rows


def groups(rows: Rows) -> None:
    names, given = rows.text("name"), pc.utf8_lower(rows.text("type"))
    rows.reject(names.is_null(), "no name")
    types = null_unless(given, pc.is_in(given, pa.array(TYPES)))
    rows.note(pc.and_(given.is_valid(), types.is_null()), f"type is none of {', '.join(TYPES)}")
    key = pa.array(party_keys(names))
    rows.emit("own_groups", key=key, name=names, group=rows.text("group"), type=types)


SOURCES = [
    TableSource(
        "Own groups",
        groups,
        Rank.OWN,
        "name|party|party_name|company|company_name group|corporate_group|parent|parent_company",
        "type|party_type",
        handmade=True,
    )
]

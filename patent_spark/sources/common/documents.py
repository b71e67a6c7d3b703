"""What the sources share that give a grant or a pre-grant publication as one whole row."""

from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from patent_spark.records.arrays import to_mask
from patent_spark.records.numbers import (
    is_foreign,
    key_lists,
    patent_ids,
    patent_keys,
    publication_ids,
)
from patent_spark.records.schemas import PATENTS, PUBLICATIONS
from patent_spark.sources.common.rows import Rows

# Before this day, B1 and B2 meant re-examination certificates, and a grant was of kind A.
NEW_KIND_CODES = date(2001, 1, 2)
OF_GRANTS_ONLY = {"publication_id", *PATENTS.keys() - PUBLICATIONS.keys()}


def emit_documents(
    rows: Rows,
    numbers: pa.Array,
    grant_date: pa.Array,
    published_on: pa.Array,
    judged: np.ndarray | bool = True,
    **columns: pa.Array,
) -> None:
    """Send each row to `patents` or to `publications`, according to its number.

    A row with neither kind of number is dropped or rejected, if it is among the `judged`.
    """
    rows.drop(to_mask(is_foreign(numbers)) & judged, "not a US document")
    patents, publications = patent_ids(numbers), publication_ids(numbers)
    rows.reject(
        to_mask(pc.coalesce(patents, publications).is_null()) & judged, "no US patent number"
    )
    rows.emit(
        "patents", patents.is_valid(), key=patent_keys(patents), grant_date=grant_date, **columns
    )
    rows.emit(
        "publications",
        publications.is_valid(),
        key=publications.cast(pa.int64()),
        published_on=published_on,
        **{name: values for name, values in columns.items() if name not in OF_GRANTS_ONLY},
    )


def drop_non_grants(rows: Rows, numbers: pa.Array, grant_date: pa.Array) -> None:
    """Certificates are published under their patent's number, with dates of their own."""
    rows.drop(is_foreign(numbers), "not a US document")
    is_patent = to_mask(patent_ids(numbers).is_valid())
    early = to_mask(pc.less(grant_date, NEW_KIND_CODES))
    old_style = to_mask(pc.match_substring_regex(numbers, r"\d[- ]?B\d$")) & early
    new_style = to_mask(pc.match_substring_regex(numbers, r"\d[- ]?[CFJKO]\d$"))
    rows.drop(is_patent & (old_style | new_style), "certificate on an earlier patent")
    rows.drop(is_patent & to_mask(grant_date.is_null()), "not granted")


def cited_patents(owners: np.ndarray, numbers: pa.Array, length: int) -> dict[str, pa.Array]:
    """`cited` and `citation_count`: distinct US patents, without applications and foreign ones."""
    cited = key_lists(owners, numbers, length)
    return {"cited": cited, "citation_count": pc.fill_null(pc.list_value_length(cited), 0)}

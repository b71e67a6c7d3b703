"""What the sources of applications share.

What exists only because of a grant must not reach a model. So a source keeps apart the text and
parties *as filed*, the outcome that it *reports*, and the mere fact that a grant was published.
"""

import pyarrow as pa
import pyarrow.compute as pc

from patent_spark.records.applications import PARTIES, PENDING, UNKNOWN, application_keys, ipc_codes
from patent_spark.records.arrays import as_text, map_distinct, null_unless, to_mask
from patent_spark.sources.common.rows import Mask, Rows

EXPORT_DATES = "export_dates"  # a part whose keys are days that an export is known to have reached


def emit_filed(rows: Rows, ids: pa.Array, where: Mask | None = None, **columns: pa.Array) -> None:
    """Columns of `applications` that do not depend on the outcome. `ipc` is a text of codes."""
    if "ipc" in columns:
        columns["ipc"] = map_distinct(columns["ipc"], ipc_codes, pa.list_(pa.string()))
    for name in set(PARTIES) & set(columns):
        spaced = pc.replace_substring_regex(pc.utf8_normalize(columns[name], "NFKC"), r"\s+", " ")
        columns[name] = as_text(spaced)
    chosen = to_mask(ids.is_valid()) & (True if where is None else to_mask(where))
    rows.emit("applications", chosen, key=application_keys(ids), application_id=ids, **columns)


def emit_outcomes(rows: Rows, ids: pa.Array, outcomes: pa.Array, **columns: pa.Array) -> None:
    """From a source that reports rejections as well as grants. `pending` yields to any other."""
    pending = pc.equal(outcomes, PENDING)
    final = null_unless(outcomes, pc.invert(pc.or_(pending, pc.equal(outcomes, UNKNOWN))))
    emit_filed(rows, ids, reported=final, pending=null_unless(pending, pending), **columns)


def emit_grants(rows: Rows, ids: pa.Array, where: Mask, title: pa.Array, **dates: pa.Array) -> None:
    """From the publication of a grant, whose text has been through examination."""
    emit_filed(rows, ids, where, published=pa.repeat(True, len(rows)), later_title=title, **dates)

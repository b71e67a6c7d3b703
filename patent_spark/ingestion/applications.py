"""The facts that sources give about applications, and the rows of `applications` that follow.

What exists only because of a grant must not reach a model. So a source keeps apart the text and
parties *as filed*, the outcome that it *reports*, and the mere fact that a grant was published.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from patent_spark.ingestion.assembly import Context
from patent_spark.ingestion.facts import origins
from patent_spark.ingestion.ledger import Ledger
from patent_spark.ingestion.merging import Facts, best_values, candidates, column, in_layout
from patent_spark.ingestion.rows import Mask, Rows
from patent_spark.records import schemas
from patent_spark.records.applications import (
    GRANTED,
    MODEL_FIELDS,
    PARTIES,
    PENDING,
    REJECTED,
    SETTLING_YEARS,
    TEXTS,
    UNKNOWN,
    UNSETTLED,
    application_keys,
    ipc_codes,
)
from patent_spark.records.arrays import as_lists, as_text, map_distinct, null_unless, to_mask
from patent_spark.text.language import languages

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


def applications(facts: Facts, context: Context) -> pa.Table:
    """An application appears once any source mentions it."""
    merged = best_values(candidates(_with_export_dates(facts, context), "applications", {}))
    given = np.column_stack([_is_given(merged, name) for name in MODEL_FIELDS])
    has_text = given[:, : len(TEXTS)].any(axis=1)
    outcome, comparable, inferred = _outcomes(merged)
    owners, fields = np.nonzero(given)
    title = column(merged, "title", pa.string())
    return in_layout(
        merged,
        schemas.APPLICATIONS,
        outcome=pa.array(outcome, pa.string()),
        label=null_unless(pa.array(outcome == GRANTED), comparable & has_text),
        outcome_inferred=pa.array(inferred),
        title=pc.if_else(has_text, title, column(merged, "later_title", pa.string())),
        language=languages([column(merged, name, pa.string()) for name in TEXTS]),
        fields=as_lists(owners, pa.array(MODEL_FIELDS).take(fields), len(merged)),
        simulated=pc.fill_null(column(merged, "simulated", pa.bool_()), False),
    )


def export_days(ledger: Ledger) -> dict[int, int]:
    """An export bears no date, but is taken to be as new as any row that was ingested with it."""
    runs = sorted(origins(ledger, EXPORT_DATES), key=lambda origin: origin.run.high)
    return {origin.batch: origin.run.high for origin in runs}


def _is_given(merged: pa.Table, name: str) -> np.ndarray:
    return (
        to_mask(merged[name].is_valid())
        if name in merged.column_names
        else np.zeros(len(merged), bool)
    )


def _with_export_dates(facts: Facts, context: Context) -> Facts:
    dated = []
    for origin, rows in facts.get("applications", []):
        if "listed" in rows.column_names and origin.batch in context.export_days:
            day = pa.repeat(np.int32(context.export_days[origin.batch]), len(rows))
            rows = rows.append_column("seen_on", null_unless(day.cast(pa.date32()), rows["listed"]))
        dated.append((origin, rows))
    return {"applications": dated}


def _outcomes(merged: pa.Table) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each outcome; whether the opposite one would have been known too; whether it is inferred.

    A `listed` row comes from an export that shows grants and nothing else. There, no grant means
    a rejection only in a filing year that has had time to settle.
    """
    published, pending = (to_mask(column(merged, n, pa.bool_())) for n in ("published", "pending"))
    reported = np.asarray(pc.fill_null(column(merged, "reported", pa.string()), ""))
    filed, seen = (pc.year(column(merged, n, pa.date32())) for n in ("filing_date", "seen_on"))
    settled = to_mask(pc.greater(pc.subtract(seen, filed), SETTLING_YEARS))
    listed, told = to_mask(column(merged, "listed", pa.bool_())), reported != ""
    outcome = np.select(
        [published, told, pending, settled, listed],
        [GRANTED, reported, PENDING, REJECTED, UNSETTLED],
        UNKNOWN,
    )
    comparable = np.isin(outcome, [GRANTED, REJECTED]) & (told | settled)
    return outcome, comparable, (outcome == REJECTED) & ~told

"""The rows of `applications`, from the staged rows in one range of keys."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from patent_spark.ingestion.assembly import Context
from patent_spark.ingestion.ledger import Ledger
from patent_spark.ingestion.merging import StagedRows, best_values, candidates, column, in_layout
from patent_spark.ingestion.staged_rows import origins
from patent_spark.records import schemas
from patent_spark.records.applications import (
    GRANTED,
    MODEL_FIELDS,
    PENDING,
    REJECTED,
    SETTLING_YEARS,
    TEXTS,
    UNKNOWN,
    UNSETTLED,
)
from patent_spark.records.arrays import as_lists, null_unless, to_mask
from patent_spark.sources.common.applications import EXPORT_DATES
from patent_spark.text.language import languages


def applications(staged: StagedRows, context: Context) -> pa.Table:
    """An application appears once any source mentions it."""
    merged = best_values(candidates(_with_export_dates(staged, context), "applications", {}))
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


def _with_export_dates(staged: StagedRows, context: Context) -> StagedRows:
    dated = []
    for origin, rows in staged.get("applications", []):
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

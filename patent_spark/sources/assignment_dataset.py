"""The USPTO's Patent Assignment Dataset, and its copy in BigQuery, `uspto_oce_assignment`."""

import pyarrow as pa
import pyarrow.compute as pc

from patent_spark.records.arrays import to_mask
from patent_spark.records.dates import FIRST_CONVEYANCE
from patent_spark.records.numbers import application_ids, patent_ids, publication_ids, whole_numbers
from patent_spark.sources.common.layout import Rank, TableSource
from patent_spark.sources.common.rows import Rows


def records(rows: Rows) -> None:
    rows.emit("conveyances", **record_columns(rows, _record_keys(rows)))


def record_columns(rows: Rows, key: pa.Array) -> dict[str, pa.Array]:
    """What a record says of itself, here and in the XML from which this dataset is made."""
    purged = rows.is_yes("purge_in")
    recorded_on = rows.required_dates("record_dt", "recorded date", FIRST_CONVEYANCE, purged)
    rows.note(purged, "purged, so left out of the table")
    return {
        "key": key,
        "convey_text": rows.text("convey_text"),
        "recorded_on": recorded_on,
        "updated_on": pc.coalesce(rows.dates("last_update_dt", "update date"), recorded_on),
        "purged": purged,
    }


def assignors(rows: Rows) -> None:
    rows.emit(
        "conveyances.assignors",
        key=_record_keys(rows),
        value=rows.text("or_name"),
        executed_on=rows.dates("exec_dt", "execution date", FIRST_CONVEYANCE),
    )


def assignees(rows: Rows) -> None:
    rows.emit("conveyances.assignees", key=_record_keys(rows), value=rows.text("ee_name"))


def properties(rows: Rows) -> None:
    key = _record_keys(rows)
    numbers = {
        "patent_id": patent_ids(rows.text("grant_doc_num")),
        "application_id": application_ids(rows.text("appno_doc_num")),
        "publication_id": publication_ids(rows.text("pgpub_doc_num")),
    }
    unnumbered = pc.coalesce(*numbers.values()).is_null()
    rows.reject(pc.and_(unnumbered, rows.text("grant_doc_num").is_valid()), "no US patent number")
    rows.drop(unnumbered, "no US patent, application or publication number")
    rows.emit("conveyances.properties", key=key, **numbers)


def found_numbers(rows: Rows) -> None:
    """`documentid_admin` knows the patent of some applications that `documentid` does not."""
    key = _record_keys(rows)
    application = application_ids(rows.text("appno_doc_num"))
    patent = patent_ids(rows.text("admin_pat_no_for_appno"))
    adds = to_mask(rows.text("grant_doc_num").is_null()) & to_mask(patent.is_valid())
    rows.drop(~(adds & to_mask(application.is_valid())), "adds no patent number")
    rows.emit("conveyances.properties", key=key, patent_id=patent, application_id=application)


def _record_keys(rows: Rows) -> pa.Array:
    key = whole_numbers(rows.text("rf_id"))
    rows.reject(key.is_null(), "rf_id is no number")
    return key


def _has_a_number(found: set[str], width: int) -> bool:
    """BigQuery's JSON leaves out null fields, so no one number can be required."""
    return len(found) > 1


RANK = Rank.ASSIGNMENT_DATASET
SOURCES = [
    TableSource(
        "Assignment dataset records",
        records,
        RANK,
        "rf_id convey_text record_dt",
        "last_update_dt purge_in",
    ),
    TableSource("Assignment dataset assignors", assignors, RANK, "rf_id or_name exec_dt"),
    TableSource("Assignment dataset assignees", assignees, RANK, "rf_id ee_name"),
    TableSource(
        "Assignment dataset properties",
        properties,
        RANK,
        "rf_id",
        "grant_doc_num appno_doc_num pgpub_doc_num",
        accepts=_has_a_number,
    ),
    TableSource(
        "Assignment dataset numbers",
        found_numbers,
        RANK,
        "rf_id error",
        "appno_doc_num grant_doc_num admin_pat_no_for_appno",
    ),
]

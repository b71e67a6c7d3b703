"""A patent's legal status, as an office's own table or a search export words it."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from patent_spark.records.arrays import map_distinct
from patent_spark.sources.common.rows import Rows

COLUMNS = (
    "status|legal_status|patent_status|current_status "
    "lapse_date|date_lapsed|lapsed_on|abandoned_on|abandonment_date|date_abandoned "
    "expiry_date|expiration_date|expires|expires_on|expiration|expiry"
)
# The first that fits counts. Google's `Expired - Fee Related` is a lapse.
WORDINGS = {
    "in_force": r"reinstat|restored",
    "lapsed": r"laps|abandon|fee related|non ?payment|unpaid|inactive|not in force|dead|ceased"
    r"|discontinu|dropped|revoked|cancel",
    "expired": r"expired|end of term",
}
ALIVE = r"\b(in force|active|alive|live|maintained|valid)\b"
SILENT = r"grant|issued|patented|pending|filed|publish|allow|licen|available|unknown"


def reported_status(rows: Rows) -> dict[str, pa.Array]:
    """The `reported_` columns of `patents`. `Granted` says nothing of the fees, and so is none."""
    status = map_distinct(rows.text("status"), _status, pa.string())
    rows.note(pc.equal(status, "?"), "status not understood: write in force, lapsed or expired")
    lapsed_on = rows.dates("lapse_date", "lapse date")
    known = pc.if_else(pc.equal(status, "?"), None, status)
    return {
        "reported_status": pc.coalesce(known, pc.if_else(lapsed_on.is_valid(), "lapsed", None)),
        "reported_lapse": lapsed_on,
        "reported_expiry": rows.any_dates("expiry_date", "expiry date"),
    }


def _status(text: str) -> str | None:
    words = " ".join(re.findall(r"[^\W_]+", text.casefold()))
    for status, pattern in (*WORDINGS.items(), ("in_force", ALIVE)):
        if re.search(pattern, words):
            return status
    return None if re.search(SILENT, words) else "?"

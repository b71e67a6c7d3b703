"""One spelling for an application's number and its IPC codes, and the words for its outcome."""

import re
import unicodedata

import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_64_intdigest

from patent_spark.records import numbers
from patent_spark.records.arrays import as_text, map_distinct, null_unless

TEXTS = ("title", "abstract", "claims", "description")
PARTIES = ("applicant", "firm", "examiner")
# What a model may be given. The examiner is not among them.
MODEL_FIELDS = (*TEXTS, "ipc", "applicant", "firm", "inventor_count", "drawing_sheets")
MAX_TEXT_CHARACTERS = 8_000_000

GRANTED, REJECTED, PENDING, UNKNOWN = "granted", "rejected", "pending", "unknown"
ALLOWED, WITHDRAWN, NEVER_EXAMINED, UNSETTLED = (
    "allowed",
    "withdrawn",
    "never_examined",
    "unsettled",
)
OUTCOMES = {
    GRANTED: "Granted",
    REJECTED: "Rejected, or abandoned in examination",
    PENDING: "Pending",
    ALLOWED: "Allowed, but not issued",
    WITHDRAWN: "Withdrawn, whether or not in examination",
    NEVER_EXAMINED: "Never examined",
    UNSETTLED: "Not granted so far, and too recent to count as rejected",
    UNKNOWN: "No source gives the outcome",
}
# Three years in which to ask for examination in Japan, and two for it to end.
SETTLING_YEARS = 5

ERAS = {"昭": 1925, "S": 1925, "平": 1988, "H": 1988, "令": 2018, "R": 2018}
JAPANESE = re.compile(
    r"(?:JP|特願)?(?:(?P<year>(?:19|20)\d\d)|(?P<era>[昭平令SHR])[和成]?(?P<of_era>\d\d?)(?=\d{6}|-))"
    r"(?:-(?P<short>\d{1,6})|(?P<serial>\d{6}))(?:号|-?A)?"
)
IPC_CODE = re.compile(r"([A-H]) ?(\d\d) ?([A-Z])(?![A-Z]{2})(?: *0*(\d+(?:/\d+)?)(?![A-Z\d]))?")
JAPANESE_KEYS, OTHER_KEYS = 10**10, 1 << 60


def application_id(number: str) -> str:
    """The `application_id` for any spelling of a number.

    `US 10/871,244` gives `10871244`. `特願2004-164754` gives `JP2004164754`, and `特願平11-1234`
    `JP1999001234`. Anything else is taken for a reference of the user's own, and stays as it is.
    """
    return str(application_ids(pa.array([number], pa.string()))[0].as_py() or "")


def application_ids(values: pa.Array) -> pa.Array:
    """`application_id` for a column, with null for a blank."""
    text = as_text(values)
    american = numbers.application_ids(text)
    american = null_unless(
        american, pc.invert(pc.starts_with(american, "00"))
    )  # there is no such series
    others = null_unless(text, american.is_null())
    return pc.coalesce(american, map_distinct(others, _japanese_id, pa.string()), text)


def application_keys(ids: pa.Array) -> pa.Array:
    """Integers by which rows are merged. The offices' numbers keep their order."""

    def key(name: str) -> int:
        if re.fullmatch("[0-9]{8}|JP[0-9]{10}", name):
            return int(name.removeprefix("JP")) + JAPANESE_KEYS * name.startswith("JP")
        return OTHER_KEYS + (xxh3_64_intdigest(name.casefold().encode()) >> 4)

    return map_distinct(ids, key, pa.int64())


def ipc_codes(text: str) -> list[str] | None:
    """The distinct codes in a text: `A61B 005/00` gives `A61B5/00`. An FI code gives its group."""
    found = IPC_CODE.findall(unicodedata.normalize("NFKC", text).upper())
    return list(dict.fromkeys(map("".join, found))) or None


def _japanese_id(text: str) -> str | None:
    compact = re.sub(r"\s", "", unicodedata.normalize("NFKC", text).upper())
    compact = re.sub("[/\u2010-\u2015\u2212ー]", "-", compact).replace("JP-", "JP")
    match = JAPANESE.fullmatch(compact)
    # Without a prefix, only the office's full form is Japanese: `2019-12` may be a docket.
    if not match or not (compact.startswith(("JP", "特願")) or re.search(r"\d{6}$", compact)):
        return None
    if match["era"] and compact[0] in "SHR":
        return None
    year = match["year"] or ERAS[match["era"]] + int(match["of_era"])
    return f"JP{year}{int(match['short'] or match['serial']):06}"

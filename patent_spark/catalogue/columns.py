"""Names within the catalogue that its writers and its readers must agree on."""

from enum import IntEnum

FACE = ("application_id", "filing_date", "abstract", "cpc", "assignees")
CONVEYANCE = (
    "record_id",
    "kind",
    "convey_text",
    "executed_on",
    "recorded_on",
    "assignors",
    "assignees",
)
LISTED_APPLICATION = ("application_id", "title", "filing_date", "outcome", "applicant")
APPLICATION = (
    *LISTED_APPLICATION,
    "outcome_inferred",
    "decided_on",
    "abstract",
    "claims",
    "language",
    "ipc",
    "firm",
    "examiner",
)
LEGAL_STATUS = ("status", "ended_on", "expires_on", "next_fee_due", "next_fee_usd", "entity_size")
FEATURISER_FILE = "featuriser.json"  # in an event's folder: what its text vectors were scaled by


class Verdict(IntEnum):
    """Whether a patent has a score, and if not, why."""

    SCORED = 0
    NOT_UTILITY = 1
    HAD_EVENT = 2
    EXPIRED = 3
    NOT_YET_SCORED = 4
    LAPSED = 5
    NOT_OWN = 6

"""The columns of the tables that `ingest` writes and the later stages read."""

NUMBERS = ("patent_id", "application_id", "publication_id")  # in order of trust

PATENTS = {
    "patent_id": "string",  # the letter prefix, if any, and the digits without leading zeros
    "patent_type": "string",  # utility, design, plant, reissue or other; never null
    "application_id": "string",  # 8 digits
    "publication_id": "string",  # the pre-grant publication, 11 digits
    "filing_date": "date",  # null where implausible
    "grant_date": "date",
    "title": "string",
    "abstract": "string",
    "cpc": "array<string>",  # such as H04L9/0844, at issue if known; a list is null, never empty
    "assignees": "array<string>",  # names at grant, in the patent's order
    "claim_count": "int",
    "citation_count": "int",  # backward citations of US patents
    "simulated": "boolean",
    "inventors": "array<string>",
    "government_interest": "string",  # the patent's statement of federal funding
    "independent_claim_count": "int",
    "cited": "array<bigint>",  # the keys of the US patents cited; a utility patent's is its number
    "date_note": "string",  # why filing_date was set aside, if it was
    "key": "bigint",  # patent_id as a number, by which rows are ordered and merged
    "cpc_current": "array<string>",  # today's codes, where `cpc` has those at issue
    "earliest_filing_date": "date",  # of the US or international applications that it continues
    "term_extension_days": "int",
    "disclaimed_after": "date",
    "reissue_of": "string",  # the `patent_id` of the original
    "is_own": "boolean",  # whether it is in a table that the user made
    "reported_status": "string",  # by such a table or an export: in_force, lapsed or expired
    "reported_lapse": "date",
    "reported_expiry": "date",
}

# The USPTO's maintenance fee events.
FEE_EVENTS = {
    "patent_id": "string",
    "entered_on": "date",
    "code": "string",  # such as M1551 or EXP.
    "entity_size": "string",  # large, small or micro, as it stands today
    "key": "bigint",
}

# What a user has said of some parties.
OWN_GROUPS = {
    "name": "string",
    "group": "string",
    "type": "string",  # one of `parties.TYPES`
    "key": "bigint",  # of the name
}

# Pre-grant publications, granted or not.
PUBLICATIONS = {
    "publication_id": "string",
    "application_id": "string",
    "filing_date": "date",
    "published_on": "date",
    "title": "string",
    "abstract": "string",
    "cpc": "array<string>",
    "assignees": "array<string>",
    "claim_count": "int",
    "inventors": "array<string>",
    "key": "bigint",
}

# Text and parties as they were filed, never as granted.
APPLICATIONS = {
    "application_id": "string",  # 8 digits; JP and 10 digits; or a user's own reference
    "filing_date": "date",
    "outcome": "string",  # one of records.applications.OUTCOMES; never null
    "label": "boolean",  # whether it was granted; null if it may not be learned from or counted
    "outcome_inferred": "boolean",  # rejected only in that its year settled without a grant
    "decided_on": "date",
    "title": "string",
    "abstract": "string",
    "claims": "string",
    "description": "string",
    "language": "string",  # en or ja; null if no text as filed is known
    "ipc": "array<string>",
    "applicant": "string",  # the first one, as is the firm
    "firm": "string",
    "examiner": "string",
    "inventor_count": "int",
    "drawing_sheets": "int",
    "fields": "array<string>",  # the columns that a model may use and that are filled
    "simulated": "boolean",
    "key": "bigint",
}

# One row a record and property.
CONVEYANCES = {
    "record_id": "string",  # reel/frame, as 33231/802; own/NUMBER for a user's own licence
    "patent_id": "string",
    "application_id": "string",
    "publication_id": "string",
    "kind": "string",  # one of KINDS
    "convey_text": "string",
    "executed_on": "date",  # the earliest plausible one among the assignors, else recorded_on
    "recorded_on": "date",  # never null, never implausible
    "assignors": "array<string>",
    "assignees": "array<string>",
    "date_note": "string",  # why executed_on is the recorded date, if it is
    "key": "bigint",  # the record as a number: reel * 10000 + frame
}

FRAMES_PER_REEL = 10_000
# A user's own licences have no reel and frame, and take their keys from here up.
FIRST_OWN_KEY = 1 << 60

REJECTS = {
    "source_file": "string",
    "reason": "string",
    "row": "string",  # as read
    "key": "bigint",
}

KINDS = (
    "commercial_license",
    "government_license",
    "license_termination",
    "employer_assignment",
    "assignment",
    "security_interest",
    "release",
    "merger",
    "name_change",
    "correction",
    "other",
)


# The layouts to which columns may have been added since a table was written, or that may be absent.
LAYOUTS = {"patents": PATENTS, "fee_events": FEE_EVENTS, "own_groups": OWN_GROUPS}


def ddl(columns: dict[str, str]) -> str:
    """The columns as Spark's schema text."""
    return ", ".join(f"`{name}` {kind}" for name, kind in columns.items())

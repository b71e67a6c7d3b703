"""The columns of the tables that `ingest` writes and the later stages read."""

PATENTS = {
    "patent_id": "string",  # the letter prefix, if any, and the digits without leading zeros
    "patent_type": "string",  # utility, design, plant, reissue or other; never null
    "application_id": "string",  # 8 digits
    "publication_id": "string",  # the pre-grant publication, 11 digits
    "filing_date": "date",  # null where implausible
    "grant_date": "date",
    "title": "string",
    "abstract": "string",
    "cpc": "array<string>",  # distinct codes such as H04L9/0844
    "assignees": "array<string>",  # names at grant, in the patent's order
    "claim_count": "int",
    "citation_count": "int",  # backward citations of US patents
    "simulated": "boolean",
}

# One row a record and property.
CONVEYANCES = {
    "record_id": "string",  # reel/frame, as 33231/802
    "patent_id": "string",
    "application_id": "string",
    "publication_id": "string",
    "kind": "string",  # one of KINDS
    "convey_text": "string",
    "executed_on": "date",  # the earliest plausible one among the assignors, else recorded_on
    "recorded_on": "date",  # never null, never implausible
    "assignors": "array<string>",
    "assignees": "array<string>",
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


def ddl(columns: dict[str, str]) -> str:
    """The columns as Spark's schema text."""
    return ", ".join(f"{name} {kind}" for name, kind in columns.items())

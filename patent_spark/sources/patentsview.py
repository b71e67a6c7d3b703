"""PatentsView's grant tables, such as `g_patent.tsv`, and its pre-grant tables, `pg_*.tsv`."""

import pyarrow as pa
import pyarrow.compute as pc

from patent_spark.records.claims import is_cancelled
from patent_spark.records.numbers import (
    application_ids,
    cpc_codes,
    patent_ids,
    patent_keys,
    publication_ids,
)
from patent_spark.sources.common.layout import Converter, Rank, TableSource
from patent_spark.sources.common.rows import Rows


def patents(rows: Rows) -> None:
    key = rows.patent_keys("patent_id")
    rows.note(rows.is_yes("withdrawn"), "withdrawn, so left out of the table")
    rows.emit(
        "patents",
        key=key,
        grant_date=rows.required_dates("patent_date", "grant date"),
        title=rows.text("patent_title"),
        abstract=rows.text("patent_abstract"),
        claim_count=rows.counts("num_claims"),
        withdrawn=rows.is_yes("withdrawn"),
        simulated=pc.equal(rows.text("filename"), "simulated"),
        in_patentsview=key.is_valid(),
    )


def applications(rows: Rows) -> None:
    rows.emit(
        "patents",
        key=rows.patent_keys("patent_id"),
        application_id=application_ids(rows.text("application_id")),
        filing_date=rows.dates("filing_date", "filing date"),
    )


def publications(rows: Rows) -> None:
    table, key = _document(rows)
    rows.emit(
        table,
        key=key,
        application_id=application_ids(rows.text("application_id")),
        filing_date=rows.dates("filing_date", "filing date"),
        published_on=rows.dates("published_date", "publication date"),
        title=rows.text("application_title"),
        abstract=rows.text("application_abstract"),
    )


def crosswalk(rows: Rows) -> None:
    unlinked = pc.or_(rows.text("patent_id").is_null(), rows.text("pgpub_id").is_null())
    rows.drop(unlinked, "not both published and granted")
    if rows.has("current_pgpub_id_flag"):
        rows.drop(pc.invert(rows.is_yes("current_pgpub_id_flag")), "published again later")
    rows.emit(
        "patents",
        key=rows.patent_keys("patent_id"),
        publication_id=publication_ids(rows.text("pgpub_id")),
        application_id=application_ids(rows.text("application_id")),
    )


def abstracts(rows: Rows) -> None:
    table, key = _document(rows)
    abstract = pc.coalesce(rows.text("patent_abstract"), rows.text("application_abstract"))
    rows.emit(table, key=key, abstract=abstract)


def classes(rows: Rows) -> None:
    _emit_items(rows, "cpc", "cpc_sequence", cpc_codes(rows.text("cpc_group")))


def classes_at_issue(rows: Rows) -> None:
    _emit_items(rows, "cpc_at_issue", "cpc_sequence", cpc_codes(rows.text("cpc_group")))


def assignees(rows: Rows) -> None:
    person = rows.joined(*(f"disambig_assignee_individual_name_{n}" for n in ("first", "last")))
    names = pc.coalesce(rows.text("disambig_assignee_organization"), person)
    _emit_items(rows, "assignees", "assignee_sequence", names)


def inventors(rows: Rows) -> None:
    names = rows.joined("disambig_inventor_name_first", "disambig_inventor_name_last")
    _emit_items(rows, "inventors", "inventor_sequence", names)


def citations(rows: Rows) -> None:
    key = rows.patent_keys("patent_id")
    cited = patent_ids(rows.text("citation_patent_id"))
    rows.drop(cited.is_null(), "cites no US patent")
    rows.emit("patents.citation_count", key=key, value=patent_keys(cited))


def claims(rows: Rows) -> None:
    table, key = _document(rows)
    position = rows.counts("claim_sequence")
    rows.reject(position.is_null(), "no claim sequence")
    rows.drop(is_cancelled(rows.text("claim_text")), "cancelled claim")
    rows.emit(f"{table}.claim_count", key=key, value=position)
    if rows.has("dependent"):
        independent = pc.equal(pc.fill_null(rows.text("dependent"), "-1"), "-1")
        rows.emit(f"{table}.independent_claim_count", independent, key=key, value=position)


def government_interests(rows: Rows) -> None:
    key = rows.patent_keys("patent_id")
    rows.emit("patents", key=key, government_interest=rows.text("gi_statement"))


def _document(rows: Rows) -> tuple[str, pa.Array]:
    """The table that the rows belong to, and their keys."""
    if not rows.has("pgpub_id"):
        return "patents", rows.patent_keys("patent_id")
    ids = publication_ids(rows.text("pgpub_id"))
    rows.reject(ids.is_null(), "no publication number")
    return "publications", ids.cast(pa.int64())


def _emit_items(rows: Rows, column: str, sequence: str, values: pa.Array) -> None:
    table, key = _document(rows)
    rows.emit(f"{table}.{column}", key=key, position=rows.counts(sequence), value=values)


def _table(name: str, convert: Converter, required: str, optional: str = "") -> TableSource:
    # The office's own count of claims is better than a count of rows.
    rank = Rank.COUNTED_CLAIMS if convert is claims else Rank.PATENTSVIEW
    version = 2 if name == "CPC" else 1  # 1 also read the codes at issue
    return TableSource(f"PatentsView {name}", convert, rank, required, optional, version=version)


OF_BOTH = (
    ("CPC", classes, "cpc_group", "cpc_sequence"),
    (
        "assignees",
        assignees,
        "disambig_assignee_organization",
        "assignee_sequence disambig_assignee_individual_name_first "
        "disambig_assignee_individual_name_last",
    ),
    (
        "inventors",
        inventors,
        "disambig_inventor_name_last",
        "inventor_sequence disambig_inventor_name_first",
    ),
    ("claims", claims, "claim_sequence claim_text", "dependent"),
)
SOURCES = [
    _table(
        "patents",
        patents,
        "patent_id patent_date",
        "patent_title patent_abstract num_claims withdrawn filename",
    ),
    _table("applications", applications, "patent_id application_id filing_date"),
    _table("abstracts", abstracts, "patent_id patent_abstract"),
    _table("CPC at issue", classes_at_issue, "patent_id cpc_group cpc_action_date", "cpc_sequence"),
    _table("citations", citations, "patent_id citation_patent_id"),
    _table("government interests", government_interests, "patent_id gi_statement"),
    _table(
        "publications",
        publications,
        "pgpub_id application_id published_date",
        "filing_date application_title application_abstract",
    ),
    _table("pre-grant abstracts", abstracts, "pgpub_id application_abstract"),
    _table("crosswalk", crosswalk, "pgpub_id patent_id", "application_id current_pgpub_id_flag"),
    *(
        _table(f"{stage}{name}", convert, f"{number} {required}", optional)
        for stage, number in (("", "patent_id"), ("pre-grant ", "pgpub_id"))
        for name, convert, required, optional in OF_BOTH
    ),
]

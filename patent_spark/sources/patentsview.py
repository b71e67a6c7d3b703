"""PatentsView's grant tables, `g_patent.tsv` and its companions."""

import pyarrow.compute as pc

from patent_spark.ingestion.rows import Rows
from patent_spark.ingestion.source import Rank, TableSource
from patent_spark.records.claims import is_cancelled
from patent_spark.records.numbers import application_ids, cpc_codes, patent_ids, patent_keys


def patents(rows: Rows) -> None:
    key = rows.patent_keys("patent_id")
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


def abstracts(rows: Rows) -> None:
    rows.emit("patents", key=rows.patent_keys("patent_id"), abstract=rows.text("patent_abstract"))


def classes(rows: Rows) -> None:
    rows.emit(
        "patents.cpc",
        key=rows.patent_keys("patent_id"),
        position=rows.counts("cpc_sequence"),
        value=cpc_codes(rows.text("cpc_group")),
    )


def assignees(rows: Rows) -> None:
    rows.emit(
        "patents.assignees",
        key=rows.patent_keys("patent_id"),
        position=rows.counts("assignee_sequence"),
        value=pc.coalesce(
            rows.text("disambig_assignee_organization"),
            rows.joined(*(f"disambig_assignee_individual_name_{n}" for n in ("first", "last"))),
        ),
    )


def inventors(rows: Rows) -> None:
    rows.emit(
        "patents.inventors",
        key=rows.patent_keys("patent_id"),
        position=rows.counts("inventor_sequence"),
        value=rows.joined("disambig_inventor_name_first", "disambig_inventor_name_last"),
    )


def citations(rows: Rows) -> None:
    key = rows.patent_keys("patent_id")
    cited = patent_ids(rows.text("citation_patent_id"))
    rows.drop(cited.is_null(), "cites no US patent")
    rows.emit("patents.citation_count", key=key, value=patent_keys(cited))


def claims(rows: Rows) -> None:
    emit_claims(rows, "patents", rows.patent_keys("patent_id"))


def emit_claims(rows: Rows, table: str, key: object) -> None:
    """The grant and pre-grant claims tables differ only in their key."""
    position = rows.counts("claim_sequence")
    rows.reject(position.is_null(), "no claim sequence")
    rows.drop(is_cancelled(rows.text("claim_text")), "cancelled claim")
    rows.emit(f"{table}.claim_count", key=key, value=position)


def government_interests(rows: Rows) -> None:
    key = rows.patent_keys("patent_id")
    rows.emit("patents", key=key, government_interest=rows.text("gi_statement"))


SOURCES = [
    TableSource(f"PatentsView {name}", convert, Rank.PATENTSVIEW, f"patent_id {required}", optional)
    for name, convert, required, optional in (
        (
            "patents",
            patents,
            "patent_date",
            "patent_type patent_title patent_abstract num_claims withdrawn filename",
        ),
        ("applications", applications, "application_id filing_date", "series_code"),
        ("abstracts", abstracts, "patent_abstract", ""),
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
        ("citations", citations, "citation_patent_id", ""),
        ("government interests", government_interests, "gi_statement", ""),
    )
] + [
    TableSource(
        "PatentsView claims", claims, Rank.COUNTED_CLAIMS, "patent_id claim_sequence claim_text"
    )
]

"""A portfolio's rows with their scores and answers, or with the reason why they have none."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from patent_spark.answers.patents import PatentAnswers
from patent_spark.answers.portfolio import Portfolio
from patent_spark.answers.sentences import (
    UNVERIFIED,
    candidate_words,
    comparable_words,
    meaning,
    reason_words,
)
from patent_spark.ingestion.formats.delimited import unique_headers
from patent_spark.ingestion.recognition import naming
from patent_spark.licensing.horizons import PROBABILITY_COLUMNS
from patent_spark.platform.arrays import list_items
from patent_spark.records.arrays import null_unless, tidy_lists, to_mask
from patent_spark.records.numbers import (
    application_ids,
    is_foreign,
    key_lists,
    patent_ids,
    publication_ids,
)
from patent_spark.sources.common.rows import Rows
from patent_spark.sources.own_patents import NAME_SEPARATOR, cpc_lists

ROWS_AT_ONCE = 5_000
# What fits a cell: the words for each item, and how many items.
LISTS = {
    "reasons": (reason_words, 4),
    "comparables": (comparable_words, 3),
    "candidates": (candidate_words, 5),
}
ADDED = pa.schema(
    {"rank": pa.int64(), "patent_id": pa.string()}
    | dict.fromkeys([*PROBABILITY_COLUMNS, "percentile"], pa.float64())
    | dict.fromkeys(["legal_status", *LISTS, "note"], pa.string())
)
FOR_EACH_EVENT = ("rank", *PROBABILITY_COLUMNS, "percentile", "reasons", "note")


def ranked(answers: PatentAnswers, portfolio: Portfolio) -> pa.Table:
    """The portfolio's own columns, `ADDED`, and each other event's scores, in its rows' order."""
    patents = identified(answers, portfolio.rows)
    added = _added(answers, portfolio, patents, with_market=True)
    for event, other in answers.others.items():
        scores = _added(other, portfolio, patents, with_market=False)
        for name in FOR_EACH_EVENT:
            added = added.append_column(f"{name}_{event}", scores[name])
    # Where a name clashes, the added column keeps it.
    names = unique_headers([*added.column_names, *portfolio.table.column_names])
    table = pa.table([*added.columns, *portfolio.table.columns], names)
    return table.select([*range(added.num_columns, len(names)), *range(added.num_columns)])


def _added(
    answers: PatentAnswers, portfolio: Portfolio, patents: np.ndarray, with_market: bool
) -> pa.Table:
    rows = portfolio.rows
    numbers = pc.coalesce(rows.text("patent_number"), rows.text("publication_number"))
    abstracts = pc.coalesce(rows.text("abstract"), rows.text("description"))
    obstacles = _obstacles(numbers, rows.text("application_id"), abstracts)
    added: list[dict[str, Any]] = [{"note": f"No score: {why}."} for why in obstacles]
    scored = f"{meaning(answers.about)}."

    for places in _parts(patents >= 0):
        explained = answers.explained(patents[places], with_market)
        for place, found in zip(places, explained, strict=True):
            note = f"No score: {found['no_score']}." if found["no_score"] else scored
            if found["status"] == "unverified" and not found["no_score"]:
                note += f" {UNVERIFIED}"
            added[place] = _as_cells(found) | {"note": note, "legal_status": found["status"]}
    if new := _parts((patents < 0) & (obstacles == "")):
        with naming(portfolio.label):
            described = _described(rows, numbers, abstracts)
    for places in new:
        inventions = answers.scored_inventions(described.take(places).to_pandas(), with_market)
        for place, found in zip(places, inventions, strict=True):
            if found["p_3y"] is None:
                added[place] = {"note": "No score: by its dates it has expired."}
            else:
                note = f"{scored} Scored from this row alone, since the workspace does not hold it."
                added[place] = _as_cells(found) | {"note": note}

    with_score = [row for row in added if row.get("p_3y") is not None]
    for rank, row in enumerate(sorted(with_score, key=lambda row: -row["p_3y"]), start=1):
        row["rank"] = rank
    return pa.Table.from_pylist(added, ADDED)


def identified(answers: PatentAnswers, rows: Rows) -> np.ndarray:
    """The key of each row's patent, by the most trusted of its numbers; or -1."""
    foreign = to_mask(
        is_foreign(pc.coalesce(rows.text("patent_number"), rows.text("publication_number")))
    )
    patents = answers.find(null_unless(rows.text("application_id"), ~foreign), ["application_id"])
    for name in ("publication_number", "patent_number"):
        found = answers.find(rows.text(name))
        patents = np.where(found >= 0, found, patents)
    return patents


def _obstacles(numbers: pa.Array, applications: pa.Array, abstracts: pa.Array) -> np.ndarray:
    """Why each row could not be scored from its own cells; empty if it could."""
    granted, written = patent_ids(numbers), pc.coalesce(numbers, applications)
    is_number = pc.coalesce(granted, publication_ids(written), application_ids(written)).is_valid()
    cases = {
        "it is not a US document": to_mask(is_foreign(written)),
        "it is not a utility patent": to_mask(pc.invert(pc.ascii_is_decimal(granted))),
        "": to_mask(abstracts.is_valid()),
        "the workspace holds no such patent, and the row has no abstract": to_mask(is_number),
        "this is no US patent number, and the row has no abstract": to_mask(written.is_valid()),
    }
    return np.select(list(cases.values()), list(cases), "the row has no number and no abstract")


def _described(rows: Rows, numbers: pa.Array, abstracts: pa.Array) -> pa.Table:
    """The columns of `patents` that the rows give. A patent's publication is its grant."""
    published = null_unless(
        rows.dates("publication_date", "publication date"), patent_ids(numbers).is_valid()
    )
    return pa.table(
        {
            "abstract": abstracts,
            "cpc": cpc_lists(rows),
            "assignees": tidy_lists(rows.split("assignees", NAME_SEPARATOR), _without_date),
            "inventors": rows.split("inventors", NAME_SEPARATOR),
            "cited": key_lists(*list_items(rows.split("cited", r"[;|\n]")), len(rows)),
            "filing_date": rows.dates("filing_date", "filing date"),
            "grant_date": pc.coalesce(rows.dates("grant_date", "grant date"), published),
            **{
                n: rows.counts(n)
                for n in ("claim_count", "independent_claim_count", "citation_count")
            },
        }
    )


def _without_date(names: pa.Array) -> pa.Array:
    """Lens writes an owner as `ACME INC (2017-01-05)`."""
    return pc.replace_substring_regex(names, r"\s*\([\d-]+\)\s*$", "")


def _as_cells(found: dict[str, Any]) -> dict[str, Any]:
    return found | {
        name: "\n".join(map(words, found.get(name, [])[:count])) or None
        for name, (words, count) in LISTS.items()
    }


def _parts(mask: np.ndarray) -> list[np.ndarray]:
    places = np.flatnonzero(mask)
    return [places[start : start + ROWS_AT_ONCE] for start in range(0, len(places), ROWS_AT_ONCE)]

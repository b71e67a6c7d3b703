"""How many applications have each outcome, and in plain words why some have no label."""

from collections.abc import Mapping
from typing import Any

from patent_spark.platform.tables import Table
from patent_spark.records.applications import GRANTED, SETTLING_YEARS, UNSETTLED


def count_outcomes(applications: Table, version: int | None = None) -> dict[str, Any]:
    """Counts over the table `applications`, as JSON values."""
    groups = applications.query(
        "SELECT outcome, label, outcome_inferred, language, simulated, count(*) AS n, "
        "min(date_part('year', filing_date)) AS first_year FROM t GROUP BY 1, 2, 3, 4, 5 "
        "ORDER BY 1, 4",
        version,
    ).to_pylist()

    def count(**wanted: object) -> int:
        return sum(group["n"] for group in groups if wanted.items() <= group.items())

    unsettled = [group["first_year"] for group in groups if group["outcome"] == UNSETTLED]
    return {
        "applications": count(),
        "outcomes": {group["outcome"]: count(outcome=group["outcome"]) for group in groups},
        "labelled": count() - count(label=None),
        "granted": count(label=True),
        "rejected": count(label=False),
        "inferred_rejections": count(outcome_inferred=True),
        "unlabelled_grants": count(outcome=GRANTED, label=None),
        "without_text": count(language=None),
        "unsettled_from": min(filter(None, unsettled), default=None),
        "languages": sorted({g["language"] for g in groups if g["label"] is not None}),
        "simulated": count(simulated=True) > 0,
    }


def outcomes_line(counts: Mapping[str, Any]) -> str:
    """The counts as one line for the terminal."""
    each = ", ".join(f"{n:,} {name.replace('_', ' ')}" for name, n in counts["outcomes"].items())
    heading = "Simulated applications" if counts["simulated"] else "Applications"
    return f"{heading}: {each}; {counts['labelled']:,} labelled"


def label_notes(counts: Mapping[str, Any]) -> list[str]:
    """What a reader of any score must know about the labels."""
    notes = []
    if counts["unsettled_from"]:
        notes.append(
            f"Filing years from {counts['unsettled_from']} on are left unlabelled where the export "
            "has no stage column: it cannot tell pending from rejected, and a year needs "
            f"{SETTLING_YEARS} more to settle."
        )
    if counts["inferred_rejections"]:
        notes.append(
            f"{counts['inferred_rejections']:,} applications of settled years count as rejected "
            "because they have no registration number. Some of them were never examined; export "
            "the stage and its detail to tell those apart."
        )
    if counts["unlabelled_grants"]:
        notes.append(
            f"{counts['unlabelled_grants']:,} grants have no label, because only their granted "
            "text is known or no source would have shown a rejection."
        )
    return notes

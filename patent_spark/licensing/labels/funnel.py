"""The counts from rows read to events a split, and the check that there are enough events."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from patent_spark.errors import UserError
from patent_spark.licensing.labels.definitions import EVENT_CONDITIONS
from patent_spark.platform.tables import Table

if TYPE_CHECKING:
    import pyarrow as pa

SPLITS = ("train", "validation", "test")


def tally_patents(labelled: "pa.Table") -> "pa.Table":
    """How many of some labelled patents are alike in all that `count_patents` tells apart."""
    alike = ["left_out", "split", "event", "in_any_record", "simulated"]
    return labelled.group_by(alike, use_threads=False).aggregate([([], "count_all")])


def count_patents(tallies: Iterable["pa.Table"]) -> dict[str, Any]:
    """Patents by why they are left out, and patents and events by split."""
    groups = (row.values() for tally in tallies for row in tally.to_pylist())
    left_out: Counter[str] = Counter()
    splits = {split: {"patents": 0, "events": 0} for split in SPLITS}
    with_record = simulated = total = 0
    for reason, split, event, in_any_record, is_simulated, count in groups:
        total += count
        with_record += count * in_any_record
        simulated += count * bool(is_simulated)
        if reason is not None:
            left_out[reason] += count
            continue
        counts = splits.setdefault(split, {"patents": 0, "events": 0})
        counts["patents"] += count
        counts["events"] += count * event
    return {
        "patents": total,
        "with_event_record": with_record,
        "left_out": dict(sorted(left_out.items())),
        "splits": splits,
        "simulated": simulated > 0,
    }


def count_conveyances(conveyances: Table, events: Table) -> dict[str, Any]:
    """Conveyance rows by how they were joined, and patents by the kinds of event that they have."""
    joins = events.query("SELECT matched_by, count(*) AS n FROM t GROUP BY 1 ORDER BY n DESC")
    tallies = ", ".join(
        f"count(DISTINCT CASE WHEN {condition} THEN patent_id END) AS {event}, "
        f"count(DISTINCT CASE WHEN {condition} AND executed_on > grant_date THEN patent_id END)"
        f" AS {event}_after_grant"
        for event, condition in EVENT_CONDITIONS.items()
    )
    wanted = " OR ".join(EVENT_CONDITIONS.values())
    (found,) = events.query(f"SELECT {tallies} FROM t WHERE {wanted}").to_pylist()
    return {
        "conveyance_rows": conveyances.row_count(),
        "matched_by": {row["matched_by"]: row["n"] for row in joins.to_pylist()},
        "patents_by_event": {e: [found[e], found[f"{e}_after_grant"]] for e in EVENT_CONDITIONS},
    }


def labels_heading(stamp: Mapping[str, Any]) -> str:
    """What the `survival` table with this stamp holds, in one line."""
    facts, used = stamp["facts"], stamp["settings"]
    return (
        f"Labels{' (simulated data)' if facts['simulated'] else ''}: {used['label.event']} "
        f"from {used['label.origin']}, with records up to {facts['timeline']['data_end']}"
    )


def funnel_rows(facts: Mapping[str, Any]) -> list[tuple[str, int]]:
    """The funnel as lines of a table; sub-totals are indented."""
    matched = facts["matched_by"]
    names = {
        "patent_id": "patent number",
        "application_id": "application number",
        "publication_id": "publication number",
    }
    return [
        *map(tuple, facts["source_rows"]),
        ("Conveyance rows", facts["conveyance_rows"]),
        *((f"  joined by {names[number]}", count) for number, count in matched.items()),
        ("  on no known patent", facts["conveyance_rows"] - sum(matched.values())),
        ("Patents", facts["patents"]),
        ("  with the event in any record", facts["with_event_record"]),
        *((f"  left out: {reason}", count) for reason, count in facts["left_out"].items()),
        ("Patents at risk", facts["patents"] - sum(facts["left_out"].values())),
    ]


def split_rows(facts: Mapping[str, Any]) -> list[tuple[str, str, int, int]]:
    """Name, grant dates, patents and events of each split."""
    dates = facts["timeline"]
    periods = {
        "train": f"before {dates['validation_from']}",
        "validation": f"from {dates['validation_from']}",
        "test": f"{dates['test_from']} to {dates['test_until']}",
        "later": f"after {dates['test_until']}",
    }
    return [(s, periods[s], c["patents"], c["events"]) for s, c in facts["splits"].items()]


def require_enough_events(stamp: Mapping[str, Any]) -> None:
    """Stop before any work is spent on labels that cannot train or test a model."""
    facts, used = stamp["facts"], stamp["settings"]
    events = {split: facts["splits"][split]["events"] for split in SPLITS}
    needed = dict.fromkeys(SPLITS, used["split.min_held_out_events"])
    needed["train"] = used["split.min_train_events"]
    if all(events[split] >= needed[split] for split in SPLITS):
        return
    have = ", ".join(f"{split} has {events[split]:,} (needs {needed[split]})" for split in SPLITS)
    kinds = "\n".join(
        f"  {event:<19} {total:>9,} patents, {later:,} of them after grant"
        for event, (total, later) in facts["patents_by_event"].items()
    )
    raise UserError(
        f"Too few events with label.event={used['label.event']}: {have}.\n"
        f"These records hold:\n{kinds}\n"
        "Choose another event with --set label.event=NAME, count from filing with --set "
        "label.origin=filing, move split.validation_from or split.test_from, or ingest more."
    )

"""Shows the counts from rows read to events a split, and checks that the events are enough."""

from collections.abc import Mapping
from typing import Any

from patent_spark.errors import UserError

SPLITS = ("train", "validation", "test")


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

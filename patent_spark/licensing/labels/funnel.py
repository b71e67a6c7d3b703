"""Shows the counts from rows read to events a split, and checks that the events are enough."""

from patent_spark.errors import UserError
from patent_spark.licensing.labels.summary import LabelsProvenance, LabelSummary

SPLITS = ("train", "validation", "test")


def labels_heading(survival: LabelsProvenance) -> str:
    """What the table `survival` holds, in one line."""
    return (
        f"Labels{' (simulated data)' if survival.labels.simulated else ''}: {survival.event} "
        f"from {survival.origin}, with records up to {survival.labels.timeline.data_end}"
    )


def funnel_rows(labels: LabelSummary) -> list[tuple[str, int]]:
    """The funnel as lines of a table; sub-totals are indented."""
    matched = labels.matched_by
    names = {
        "patent_id": "patent number",
        "application_id": "application number",
        "publication_id": "publication number",
        "reissue": "a reissue's number",
    }
    return [
        *labels.source_rows,
        ("Conveyance rows", labels.conveyance_rows),
        *((f"  joined by {names[number]}", count) for number, count in matched.items()),
        ("  on no known patent", labels.conveyance_rows - sum(matched.values())),
        ("Patents", labels.patents),
        *(
            (f"  {name.replace('_', ' ')}", count)
            for name, count in labels.patents_by_status.items()
        ),
        ("  with the event in any record", labels.with_event_record),
        *((f"  left out: {reason}", count) for reason, count in labels.left_out.items()),
        ("Patents at risk", labels.patents - sum(labels.left_out.values())),
    ]


def split_rows(survival: LabelsProvenance) -> list[tuple[str, str, int, int]]:
    """Name, grant dates, patents and events of each split."""
    labels = survival.labels
    dates = labels.timeline
    periods = {
        "train": f"before {dates.validation_from}",
        "validation": f"from {dates.validation_from}",
        "test": f"{dates.test_from} to {dates.test_until}",
        "later": f"after {dates.test_until}",
    }
    if cut := survival.tested_on:
        learnt = f"before {cut}, followed to then"
        periods = dict.fromkeys(SPLITS, learnt) | {
            "test": f"before {cut}, followed from then",
            "later": f"from {cut}",
        }
    return [(s, periods[s], c.patents, c.events) for s, c in labels.splits.items()]


def require_enough_events(survival: LabelsProvenance) -> None:
    """Stop before any work is spent on labels that cannot train or test a model."""
    labels, used = survival.labels, survival.settings
    events = {split: labels.splits[split].events for split in SPLITS}
    needed = dict.fromkeys(SPLITS, used["split.min_held_out_events"])
    needed["train"] = used["split.min_train_events"]
    if all(events[split] >= needed[split] for split in SPLITS):
        return
    have = ", ".join(f"{split} has {events[split]:,} (needs {needed[split]})" for split in SPLITS)
    kinds = "\n".join(
        f"  {event:<19} {total:>9,} patents, {later:,} of them after grant"
        for event, (total, later) in labels.patents_by_event.items()
    )
    raise UserError(
        f"Too few events with label.event={survival.event}: {have}.\n"
        f"These records hold:\n{kinds}\n"
        "Choose another event with --set label.event=NAME, count from filing with --set "
        "label.origin=filing, move split.validation_from or split.test_from, or ingest more. "
        "Lapses are in the USPTO's MaintFeeEvents.zip."
    )

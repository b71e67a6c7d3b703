"""The counts behind the funnel and the timeline. Spark sums them, and a few rows come back."""

from collections import Counter
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from patent_spark.licensing.labels.definitions import EVENT_KINDS
from patent_spark.licensing.labels.events import is_of_kind
from patent_spark.licensing.labels.funnel import SPLITS


def count_patents(labelled: DataFrame) -> dict[str, Any]:
    """Patents by why they are left out, and patents and events by split."""
    groups = labelled.groupBy("left_out", "split", "event", "in_any_record", "simulated").count()
    left_out: Counter[str] = Counter()
    splits = {split: {"patents": 0, "events": 0} for split in SPLITS}
    with_record = simulated = total = 0
    for reason, split, event, in_any_record, is_simulated, count in groups.collect():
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


def count_matches(events: DataFrame) -> dict[str, int]:
    """Rows by the number that joined them to their patent, the commonest first."""
    counts = events.groupBy("matched_by").count().collect()
    return dict(sorted(counts, key=lambda row: (-row["count"], row["matched_by"])))


def count_patents_by_event(events: DataFrame) -> dict[str, tuple[int, int]]:
    """For each kind of event, the patents that have it at all, and those with it after grant."""
    kinds = F.array_compact(F.array(*(F.when(is_of_kind(name), name) for name in EVENT_KINDS)))
    is_after_grant = F.col("executed_on") > F.col("grant_date")
    marked = events.select(
        "patent_id", F.explode(kinds).alias("event"), is_after_grant.alias("after")
    )
    patents = marked.groupBy("event", "patent_id").agg(F.max("after").alias("after"))
    counts = patents.groupBy("event").agg(F.count("*"), F.count_if("after")).collect()
    return dict.fromkeys(EVENT_KINDS, (0, 0)) | {
        name: (ever, later) for name, ever, later in counts
    }

"""Each patent's split, event and duration."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from patent_spark.licensing.labels.definitions import query_events
from patent_spark.licensing.labels.timeline import Timeline
from patent_spark.platform.arrays import positions_in
from patent_spark.platform.workspace import Workspace
from patent_spark.records.arrays import flags
from patent_spark.records.dates import FIRST_PATENT
from patent_spark.records.numbers import key_array
from patent_spark.settings import Settings

PATENT_COLUMNS = ["patent_id", "key", "patent_type", "filing_date", "grant_date", "simulated"]
SURVIVAL = pa.schema(
    {
        "patent_id": pa.string(),
        "split": pa.string(),
        "event": pa.bool_(),
        "duration_days": pa.int32(),
        "follow_up_days": pa.int32(),
        "grant_date": pa.date32(),
        "final_event": pa.bool_(),
        "final_days": pa.int32(),
    }
)


@dataclass(frozen=True)
class Labeller:
    """Holds the patents with the event in any record, so that any task can label any patent."""

    timeline: Timeline
    settings: Settings
    keys: np.ndarray  # ascending
    firsts: pa.Table  # for each key, the first event `known_at_cut` and `known_at_end`

    @classmethod
    def of(cls, workspace: Workspace, timeline: Timeline, settings: Settings) -> Self:
        point_in_time = settings.split.point_in_time
        known_on = "recorded_on" if point_in_time else "executed_on"
        days = {
            "known_at_cut": min(timeline.training_end(point_in_time), timeline.data_end),
            "known_at_end": timeline.data_end,
        }
        earliest = ", ".join(
            f"min(CASE WHEN {known_on} <= '{day}' THEN executed_on END) AS {name}"
            for name, day in days.items()
        )
        sql = f"SELECT patent_id, {earliest} FROM marked WHERE is_event GROUP BY 1"
        firsts = query_events(workspace, settings.label, sql)
        keys = key_array(firsts["patent_id"])
        order = np.argsort(keys)
        return cls(timeline, settings, keys[order], firsts.select(list(days)).take(order))

    def __call__(self, patents: pa.Table) -> pa.Table:
        """Every patent, with `left_out` null where it is at risk, and otherwise the reason.

        `event` and `duration_days` are what a model may learn from or be tested on. The `final_`
        columns are the same with no point-in-time cut, for describing the data.
        """
        timeline, settings = self.timeline, self.settings
        places = positions_in(self.keys, patents["key"].to_numpy())
        at_cut, at_end = self.firsts.take(pa.array(places, mask=places < 0)).columns
        granted, origin = patents["grant_date"], patents[f"{settings.label.origin}_date"]
        split = self._split(granted)
        learning = pc.is_in(split, pa.array(["train", "validation"]))
        event_on = pc.if_else(learning, at_cut, at_end)
        training_end = timeline.training_end(settings.split.point_in_time)
        censor_on = pc.if_else(learning, training_end, timeline.censor_on)
        return pa.table(
            {
                "patent_id": patents["patent_id"],
                "left_out": self._why_left_out(patents, origin, event_on, censor_on),
                "split": split,
                "event": event_on.is_valid(),
                "duration_days": _days(origin, pc.coalesce(event_on, censor_on)),
                "follow_up_days": _days(origin, censor_on),
                "grant_date": granted,
                "final_event": at_end.is_valid(),
                "final_days": _days(origin, at_end.fill_null(timeline.censor_on)),
                "in_any_record": places >= 0,
                "simulated": patents["simulated"],
            }
        )

    def _split(self, granted: pa.Array) -> pa.Array:
        cases = {
            "train": pc.less(granted, self.timeline.validation_from),
            "validation": pc.less(granted, self.timeline.test_from),
            "test": pc.less_equal(granted, self.timeline.test_until),
        }
        return _first_that_holds(cases, otherwise="later")

    def _why_left_out(
        self, patents: pa.Table, origin: pa.Array, event_on: pa.Array, censor_on: pa.Array
    ) -> pa.Array:
        label = self.settings.label
        too_early = pc.less(patents["grant_date"], label.granted_from or FIRST_PATENT)
        cases = {
            "not a utility patent": pc.not_equal(patents["patent_type"], "utility"),
            "granted before label.granted_from": too_early,
            f"no plausible {label.origin} date": origin.is_null(),
            f"{label.origin} after the records end": pc.greater(origin, censor_on),
        }
        if label.origin == "grant":
            cases["event on or before grant"] = pc.less_equal(event_on, origin)
        return _first_that_holds(cases)


def _first_that_holds(cases: dict[str, pa.Array], otherwise: str | None = None) -> pa.Array:
    first = np.select([flags(holds) for holds in cases.values()], range(len(cases)), len(cases))
    return pa.array([*cases, otherwise]).take(first)


def _days(origin: pa.Array, end: pa.Array) -> pa.Array:
    """An event before filing counts as day 0."""
    return pc.max_element_wise(pc.days_between(origin, end), 0).cast(pa.int32())

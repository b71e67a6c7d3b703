"""The one function from patents and a day to their history, for Spark and the registered model."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from patent_spark.licensing.history.layout import (
    DEALS,
    ENTRY_KINDS,
    EPOCH_DAY,
    EVERYONE,
    FADING_DAYS,
    TOTALS,
    weight_on,
)
from patent_spark.licensing.history.store import History
from patent_spark.licensing.horizons import YEAR_DAYS
from patent_spark.platform.arrays import day_number, day_numbers, first_items, list_items
from patent_spark.platform.ragged import spread
from patent_spark.records.arrays import to_mask
from patent_spark.records.numbers import key_array
from patent_spark.records.parties import party_keys

# A rate counts as if there had also been this many events at the average rate.
PRIOR_EVENTS = 1.0
FACE_COLUMNS = {
    "filing_date": pa.date32(),
    "grant_date": pa.date32(),
    "assignees": pa.list_(pa.string()),
    "cpc": pa.list_(pa.string()),
    "inventors": pa.list_(pa.string()),
    "independent_claim_count": pa.float64(),
    "government_interest": pa.string(),
    "cited": pa.list_(pa.int64()),
}


@dataclass(frozen=True)
class Subjects:
    """Patents to describe. One that the history holds is described from the history alone."""

    rows: np.ndarray  # -1 for a new patent
    owner: np.ndarray  # of a new patent
    subclass: np.ndarray
    static: np.ndarray
    cites: tuple[np.ndarray, np.ndarray]  # for each citation: the subject, and the row cited

    @classmethod
    def known(cls, history: History, rows: np.ndarray) -> Self:
        citing, items = spread(history.cited_starts, rows)
        cites = (citing, history.cited_rows[items])
        return cls(
            rows, history.first_owner[rows], history.subclass[rows], history.facts[rows], cites
        )

    @classmethod
    def of(cls, history: History, patents: pa.RecordBatch | pa.Table) -> Self:
        """`patents` has `patent_id`, and if any is new, the `FACE_COLUMNS`."""
        rows = history.rows_of(key_array(patents["patent_id"]))
        subjects, new = cls.known(history, rows), np.flatnonzero(rows < 0)
        if not len(new):
            return subjects
        faces = patents.take(new)
        subjects.owner[new], subjects.subclass[new] = face_parties(faces)
        subjects.static[new] = static_features(faces)
        citing, keys = list_items(faces["cited"])
        cited = history.rows_of(keys.to_numpy())
        citing, cited = (
            np.concatenate([old, more[cited >= 0]])
            for old, more in zip(subjects.cites, (new[citing], cited), strict=True)
        )
        return cls(rows, subjects.owner, subjects.subclass, subjects.static, (citing, cited))


def face_parties(patents: pa.RecordBatch | pa.Table) -> tuple[np.ndarray, np.ndarray]:
    """The keys of each patent's first assignee, and of its first CPC code's subclass."""
    return party_keys(first_items(patents["assignees"])), subclass_keys(first_items(patents["cpc"]))


def subclass_keys(codes: pa.Array) -> np.ndarray:
    """Tallied among the parties, as `CPC G06F`."""
    subclasses = pc.utf8_slice_codeunits(pc.utf8_trim_whitespace(codes.cast(pa.string())), 0, 4)
    return party_keys(pc.binary_join_element_wise("CPC", subclasses, " "))


def static_features(patents: pa.RecordBatch | pa.Table) -> np.ndarray:
    """Inventors, independent claims, whether funding is stated, days pending; NaN if unknown."""
    columns = (
        pc.list_value_length(patents["inventors"]),
        patents["independent_claim_count"],
        to_mask(pc.not_equal(patents["government_interest"], "")),
        pc.days_between(patents["filing_date"], patents["grant_date"]),
    )
    return np.column_stack([np.asarray(column, np.float32) for column in columns])


def days_and_ages(
    history: History, patents: pa.RecordBatch | pa.Table, origin: str, as_of: np.datetime64 | None
) -> tuple[np.ndarray, np.ndarray]:
    """The day is `as_of`, or else each patent's origin; for an undated one, the last day."""
    today = history.until if as_of is None else day_number(as_of)
    dates = pc.coalesce(patents[f"{origin}_date"], patents["grant_date"])
    start = day_numbers(pc.fill_null(dates, pa.scalar(today, pa.date32())))
    day = start if as_of is None else np.full(len(start), today)
    return day, np.maximum(day - start, 0)


def history_features(
    history: History, subjects: Subjects, day: np.ndarray, age_days: np.ndarray
) -> np.ndarray:
    """(subjects, FEATURES) in half precision, from what had been recorded by each one's `day`."""
    rows, count = subjects.rows, len(day)
    pending = np.where(rows >= 0, np.maximum(history.milestones[rows, 0] - day, 0), 0)
    day = np.minimum(day, history.until)  # later days have no records yet, not no events
    owner = np.where(rows >= 0, history.owners_on(rows, day), subjects.owner)
    everyone, *groups = (
        history.totals_on(parties, day)
        for parties in (np.full(count, EVERYONE), owner, subjects.subclass)
    )
    groups.append(_cited_totals(history, subjects, day))
    all_events, all_days = _events_and_exposure(everyone, day)
    rates = []
    for totals in groups:
        events, days = _events_and_exposure(totals, day)
        expected = days * all_events / np.maximum(all_days, YEAR_DAYS)
        rates.append(np.log((events + PRIOR_EVENTS) / (expected + PRIOR_EVENTS)))

    patent, entries = spread(history.entry_starts, rows)
    cells = patent * len(ENTRY_KINDS) + history.entry_kinds[entries]
    known = cells[history.entry_days[entries] <= day[patent]]
    own = np.bincount(known, None, count * len(ENTRY_KINDS)).reshape(count, len(ENTRY_KINDS))
    patent, items = spread(history.citing_starts, rows)
    cited_by_then = history.milestones[history.citing_rows[items], 0] <= day[patent]
    forward = np.bincount(patent[cited_by_then], minlength=count)

    inventors, independent, stated, pendency = subjects.static.T
    counts = (np.maximum(groups[0][:, 0], 0), own[:, : len(DEALS)], forward, inventors, independent)
    columns = (
        *rates,
        np.log1p(np.column_stack(counts)),
        (stated > 0) | (own[:, ENTRY_KINDS.index("government_license")] > 0),
        (pendency - pending) / YEAR_DAYS,
        age_days / YEAR_DAYS,
    )
    return np.column_stack(columns).astype(np.float16)


def _events_and_exposure(totals: np.ndarray, day: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each (rows, 6): by kind of deal over all time, and then with the past faded."""
    held, held_from, held_from_weighted = totals[:, :3].T
    fading, kinds = 1 / weight_on(day), len(DEALS)
    lifetime = held * (day - EPOCH_DAY) - held_from
    recent = FADING_DAYS * (held - held_from_weighted * fading)
    events = np.hstack([totals[:, 3 : 3 + kinds], totals[:, 3 + kinds :] * fading[:, None]])
    return events, np.maximum(np.column_stack([lifetime, recent]), 0).repeat(kinds, axis=1)


def _cited_totals(history: History, subjects: Subjects, day: np.ndarray) -> np.ndarray:
    """The `TOTALS` of the patents that each subject cites, counting each one's first deals."""
    citing, cited = subjects.cites
    milestones = history.milestones[cited]
    passed = milestones <= day[citing, None]
    totals = np.zeros((len(day), len(TOTALS)))
    names = [("held", "held_from_weighted"), *((kind, f"{kind}_weighted") for kind in DEALS)]
    for index, (plain, weighted) in enumerate(names):
        subject, days = citing[passed[:, index]], milestones[passed[:, index], index]
        amounts = {plain: None, weighted: weight_on(days)}
        if plain == "held":
            amounts["held_from"] = days - EPOCH_DAY
        for name, amount in amounts.items():
            totals[:, TOTALS.index(name)] = np.bincount(subject, amount, len(day))
    return totals

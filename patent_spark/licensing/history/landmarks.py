"""The ages at which a training patent is looked at, and what is stored for each."""

import numpy as np
import pyarrow as pa

from patent_spark.licensing.history.features import Subjects, history_features
from patent_spark.licensing.history.layout import DEALS, ENTRY_KINDS, FEATURES
from patent_spark.licensing.history.store import NEVER, History
from patent_spark.licensing.horizons import YEAR_DAYS
from patent_spark.platform.arrays import day_numbers, pack_vectors
from patent_spark.platform.ragged import spread
from patent_spark.records.numbers import key_array

# The origin itself, and then one age, drawn by the patent's hash, up to each of these years.
AGE_BANDS = np.array([0, 2, 4, 7, 11, 17])
RIVALS = 2  # kinds of event besides the label's own
LANDMARK_COLUMNS = {"history": "binary", "landmark_days": "array<int>"}


def rival_kinds(event: str) -> list[str]:
    return [kind for kind in DEALS if kind != event][-RIVALS:]


def landmarks(
    history: History, rows: pa.RecordBatch, event: str, origin: str
) -> dict[str, pa.Array]:
    """For each band at which the patent was still at risk; nulls for patents that teach nothing.

    `history` packs (bands, FEATURES). `landmark_days` holds (bands, 1 + RIVALS) in days from the
    origin: the landmark, or -1; then each rival's next record within the follow-up, or NEVER.
    """
    learning = np.isin(rows["split"].to_numpy(zero_copy_only=False), ["train", "validation"])
    taught = rows.filter(learning)
    patents = history.rows_of(key_array(taught["patent_id"]))
    start, duration = day_numbers(taught[f"{origin}_date"]), taught["duration_days"].to_numpy()
    share = (taught["shuffle_key"].to_numpy() % 1000 + 1) / 1000
    values = np.zeros((len(taught), len(AGE_BANDS), len(FEATURES)), np.float16)
    days = np.full((len(taught), len(AGE_BANDS), 1 + RIVALS), -1, np.int32)
    for band, (low, high) in enumerate(zip([0, *AGE_BANDS], AGE_BANDS, strict=False)):
        age = np.ceil(YEAR_DAYS * (low + (high - low) * share)).astype(np.int32)
        at_risk = np.flatnonzero((age < duration) | (age == 0))
        own, age, day = patents[at_risk], age[at_risk], (start + age)[at_risk]
        values[at_risk, band] = history_features(history, Subjects.known(history, own), day, age)
        days[at_risk, band, 0] = age
        for place, kind in enumerate(rival_kinds(event), start=1):
            waited = _next_record(history, own, day, kind) - start[at_risk]
            days[at_risk, band, place] = np.where(waited <= duration[at_risk], waited, NEVER)

    places = pa.array(np.cumsum(learning) - 1, mask=~learning)
    offsets = np.arange(len(taught) + 1, dtype=np.int32) * len(AGE_BANDS) * (1 + RIVALS)
    packed = pack_vectors(values.reshape(len(taught), len(AGE_BANDS) * len(FEATURES)))
    return {
        "history": packed.take(places),
        "landmark_days": pa.ListArray.from_arrays(offsets, days.ravel()).take(places),
    }


def _next_record(history: History, rows: np.ndarray, day: np.ndarray, kind: str) -> np.ndarray:
    patent, entries = spread(history.entry_starts, rows)
    days = history.entry_days[entries]
    later = (days > day[patent]) & (history.entry_kinds[entries] == ENTRY_KINDS.index(kind))
    first = np.full(len(rows), NEVER)
    np.minimum.at(first, patent[later], days[later])
    return first

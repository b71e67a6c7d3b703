"""Gathers the patents' faces and records into the arrays of a `History`: numbers, and no text."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pyarrow as pa

from patent_spark.licensing.history.features import face_facts, face_parties
from patent_spark.licensing.history.layout import DEALS
from patent_spark.licensing.history.store import NEVER, History
from patent_spark.licensing.history.tallies import tallies
from patent_spark.licensing.history.timelines import GRANT, Timelines, timelines
from patent_spark.platform.arrays import day_numbers, list_items
from patent_spark.platform.ragged import Ragged

Arrays = dict[str, np.ndarray]


def pack_history(
    faces: Iterable[pa.Table], keys: np.ndarray, entries: Callable[[], pa.Table], until: int
) -> History:
    """`faces` has `key` and the `FACE_COLUMNS` of the patents whose ascending `keys` are given."""
    index = pd.Index(keys)
    with ThreadPoolExecutor(1) as pool:  # the driver would only wait while Spark joins
        reading = pool.submit(_faces, faces, index)
        recorded, arrays = entries(), reading.result()
    steps = timelines(recorded, index, arrays["milestones"][:, 0], arrays["first_owner"], until)
    arrays |= _entries(steps, arrays["milestones"]) | tallies(steps, arrays["subclass"])
    return History(until, keys, **arrays)


def _faces(batches: Iterable[pa.Table], index: pd.Index) -> Arrays:
    count = len(index)
    owner, subclass = np.zeros((2, count), np.int64)
    facts = np.zeros((count, 4), np.float32)
    milestones = np.full((count, 1 + len(DEALS)), NEVER, np.int32)
    pairs = [np.zeros((2, 0), np.int32)]
    for batch in batches:
        rows = index.get_indexer(batch["key"].to_numpy())
        owner[rows], subclass[rows] = face_parties(batch)
        facts[rows], milestones[rows, 0] = face_facts(batch), day_numbers(batch["grant_date"])
        citing, keys = list_items(batch["cited"])
        cited = index.get_indexer(keys.to_numpy())
        pairs.append(np.array([rows[citing], cited], np.int32)[:, cited >= 0])
    citing, cited = np.concatenate(pairs, axis=1)
    del pairs
    cites, cited_by = Ragged.of(citing, cited, count), Ragged.of(cited, citing, count)
    return {
        "first_owner": owner,
        "subclass": subclass,
        "facts": facts,
        "milestones": milestones,
        "cited_starts": cites.starts,
        "cited_rows": cites.items,
        "citing_starts": cited_by.starts,
        "citing_rows": cited_by.items,
    }


def _entries(steps: Timelines, milestones: np.ndarray) -> Arrays:
    """Also enters each patent's first deals in `milestones`."""
    recorded, deals = steps.kind < GRANT, steps.kind < len(DEALS)
    np.minimum.at(milestones, (steps.patent[deals], 1 + steps.kind[deals]), steps.day[deals])
    starts = np.searchsorted(steps.patent[recorded], np.arange(len(milestones) + 1, dtype=np.int32))
    return {
        "entry_starts": starts.astype(np.int32),
        "entry_days": steps.day[recorded],
        "entry_kinds": steps.kind[recorded],
        "entry_owners": steps.owner[recorded],
    }

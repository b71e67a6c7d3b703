"""Gathers what Spark computed into the arrays of a `History`: numbers only, and no text."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from patent_spark.licensing.history.features import face_facts, face_parties
from patent_spark.licensing.history.layout import DEALS, ENTRY_KINDS, TOTALS
from patent_spark.licensing.history.store import NEVER, History, place
from patent_spark.licensing.history.tallies import tallies
from patent_spark.platform.arrays import day_numbers, list_items
from patent_spark.platform.ragged import Ragged

Arrays = dict[str, np.ndarray]


def pack_history(
    faces: Iterable[pa.Table], keys: np.ndarray, timelines: DataFrame, until: int
) -> History:
    """`faces` has `key` and the `FACE_COLUMNS` of the patents whose ascending `keys` are given."""
    index = pd.Index(keys)
    arrays = _faces(faces, index)
    timelines = timelines.persist()
    arrays |= _entries(timelines, index, arrays["milestones"]) | _tallies(tallies(timelines))
    timelines.unpersist()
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


def _entries(timelines: DataFrame, index: pd.Index, milestones: np.ndarray) -> Arrays:
    """Also enters each patent's first deals in `milestones`."""
    code = F.array_position(F.lit(list(ENTRY_KINDS)), F.col("kind")) - 1
    entries = timelines.where(F.col("kind").isin(*ENTRY_KINDS)).select(
        F.col("patent_id").cast("long").alias("key"), "step", "day", code.cast("byte"), "owner"
    )
    keys, steps, days, kinds, owners = (c.to_numpy() for c in entries.toArrow().columns)
    order = np.lexsort([steps, keys])
    rows, days, kinds = index.get_indexer(keys[order]), days[order], kinds[order]
    deals = kinds < len(DEALS)
    np.minimum.at(milestones, (rows[deals], 1 + kinds[deals]), days[deals])
    return {
        "entry_starts": np.searchsorted(rows, np.arange(len(index) + 1)).astype(np.int32),
        "entry_days": days,
        "entry_kinds": kinds,
        "entry_owners": owners[order],
    }


def _tallies(running: DataFrame) -> Arrays:
    table = running.toArrow()
    parties = np.sort(pc.unique(table["party"]).to_numpy())
    places = place(
        pd.Index(parties).get_indexer(table["party"].to_numpy()), table["day"].to_numpy()
    )
    order = np.argsort(places)
    totals = np.empty((len(table), len(TOTALS)), np.float32)
    for column, name in enumerate(TOTALS):
        totals[:, column] = table[name].to_numpy()[order]
    return {"parties": parties, "places": places[order], "totals": totals}

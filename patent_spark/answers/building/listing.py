"""Writes the catalogue's few numbers a patent, and the lookups by owner, subclass and word."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from patent_spark.answers.catalogue import STATUSES, Listing, Parties
from patent_spark.answers.register import Register
from patent_spark.answers.word_index import write_word_index
from patent_spark.licensing.history.store import History
from patent_spark.licensing.horizons import PROBABILITY_COLUMNS
from patent_spark.licensing.term import expiry_dates
from patent_spark.platform.arrays import first_items, list_items, look_up, positions_in
from patent_spark.platform.mapped import load_arrays, save_arrays, save_batches
from patent_spark.platform.ragged import Ragged
from patent_spark.records.numbers import SERIES_SIZE
from patent_spark.records.parties import NO_PARTY, party_keys

PATENTS_AT_ONCE = 100_000
Batches = Iterable[tuple[np.ndarray, pa.Table]]  # some patents, and a row for each


def write_listing(
    folder: Path,
    register: Register,
    as_of: str,
    parties: Parties,
    had_event: np.ndarray,
    history: Path,
    faces: Batches,
    scores: Batches,
) -> None:
    """Complete the `Listing` in a catalogue's `folder`, which already has its titles."""
    # Each part is saved and let go before the next, so that the driver holds only one.
    expired = _write_faces(folder, faces, parties, register) <= np.datetime64(as_of)
    _write_owners(folder / "listing", History.load(history), parties)
    _write_scores(folder / "listing", scores, register.keys, had_event, expired)
    _write_lookups(folder, load_arrays(Listing, folder / "listing"), parties)


def _write_faces(folder: Path, faces: Batches, parties: Parties, register: Register) -> np.ndarray:
    """Write each patent's subclass and assignees, and return the end of its term."""
    count = len(register.keys)
    expiry = np.full(count, "NaT", "datetime64[D]")
    subclass, ids, pairs = np.zeros(count, np.int32), {"": 0}, [np.zeros((2, 0), np.int32)]
    for patents, rows in faces:
        granted = register.granted[patents].astype("datetime64[D]")
        expiry[patents] = expiry_dates(np.asarray(rows["filing_date"], "datetime64[D]"), granted)
        names = pc.fill_null(pc.utf8_slice_codeunits(first_items(rows["cpc"]), 0, 4), "")
        subclass[patents] = look_up(names, lambda name: ids.setdefault(name, len(ids)))
        of, assignees = list_items(rows["assignees"])
        party = positions_in(parties.keys, party_keys(assignees))
        pairs.append(np.array([patents[of], party], np.int32))
    patent, party = np.concatenate(pairs, axis=1)
    save_arrays(Ragged.of(patent, party, count), folder / "assignees_of")
    first_owner = np.full(count, -1, np.int32)
    first_owner[patent[::-1]] = party[::-1]
    subclasses, places = np.unique(list(ids), return_inverse=True)
    columns = {"subclasses": subclasses, "subclass": places.astype(np.int32)[subclass]}
    save_batches([columns | {"first_owner": first_owner}], folder / "listing")
    return expiry


def _write_owners(folder: Path, history: History, parties: Parties) -> None:
    """Today's owners. The history follows only utility patents, which come first."""
    owner = np.load(folder / "first_owner.npy")
    for start in range(0, len(history.keys), PATENTS_AT_ONCE):
        rows = np.arange(start, min(start + PATENTS_AT_ONCE, len(history.keys)))
        today = history.owners_on(rows, np.full(len(rows), history.until))
        owner[rows] = np.where(today == NO_PARTY, -1, positions_in(parties.keys, today))
    np.save(folder / "owner.npy", owner)


def _write_scores(
    folder: Path, scores: Batches, keys: np.ndarray, had_event: np.ndarray, expired: np.ndarray
) -> None:
    chances = np.full((len(keys), len(PROBABILITY_COLUMNS)), np.nan)
    for patents, rows in scores:
        chances[patents] = np.column_stack([rows[name] for name in PROBABILITY_COLUMNS])
    scored = ~np.isnan(chances[:, 1])
    # In the order of STATUSES. The last is left for a patent that is newer than restored scores.
    conditions = [scored, keys >= SERIES_SIZE, had_event, expired]
    cases = np.arange(len(STATUSES), dtype=np.int8)
    subclass, count = (
        np.load(folder / "subclass.npy")[scored],
        len(np.load(folder / "subclasses.npy")),
    )
    patents = np.bincount(subclass, minlength=count)
    sums = [np.bincount(subclass, column[scored], count) for column in chances.T]
    columns = {
        "status": np.select(conditions, list(cases[:-1]), cases[-1]),
        "chances": chances,
        "ascending": np.sort(chances[scored, 1]),
        "best_first": np.argsort(-chances[:, 1], kind="stable").astype(np.int32),
        "subclass_chances": np.column_stack(sums) / np.where(patents, patents, np.nan)[:, None],
    }
    save_batches([columns], folder)


def _write_lookups(folder: Path, listing: Listing, parties: Parties) -> None:
    best, places = listing.best_first, np.arange(len(listing.best_first), dtype=np.int32)
    of_subclass = Ragged.of(listing.subclass[best], places, len(listing.subclasses))
    of_owner = Ragged.of(listing.owner[best], places, len(parties.keys))
    save_arrays(of_subclass, folder / "of_subclass")
    save_arrays(of_owner, folder / "of_owner")
    held = np.diff(of_owner.starts)
    by_size = np.argsort(-held, kind="stable")[: np.count_nonzero(held)]
    np.save(folder / "owners_by_size.npy", by_size)
    titles, owners = _numbered(listing.titles, best), _numbered(parties.names, by_size)
    write_word_index(folder / "words.sqlite", titles=titles, owners=owners)


def _numbered(texts: pa.Array, order: np.ndarray) -> Iterator[tuple[int, str | None]]:
    for start in range(0, len(order), PATENTS_AT_ONCE):
        yield from enumerate(texts.take(order[start : start + PATENTS_AT_ONCE]).to_pylist(), start)

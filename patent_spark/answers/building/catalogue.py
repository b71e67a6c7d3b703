"""Writes a catalogue. The driver holds a few numbers a patent, and all else only passes through."""

import shutil
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from patent_spark.answers.building.deals import OLDEST_FIRST, all_deals, indexed_patents
from patent_spark.answers.building.indexes import write_indexes
from patent_spark.answers.building.listing import write_listing
from patent_spark.answers.building.parties import all_parties, successors
from patent_spark.answers.catalogue import SHELVES, Deals, Parties
from patent_spark.answers.register import Register
from patent_spark.licensing.features.featuriser import Featuriser
from patent_spark.licensing.history.store import History
from patent_spark.licensing.horizons import PROBABILITY_COLUMNS
from patent_spark.licensing.labels.events import keys_by_number, with_is_event
from patent_spark.platform.arrays import combine_chunks, day_numbers, positions_in
from patent_spark.platform.console import step
from patent_spark.platform.mapped import load_arrays, save_arrays, save_batches
from patent_spark.platform.ragged import Ragged
from patent_spark.platform.scratch import Scratch
from patent_spark.platform.shelf import new_shelf
from patent_spark.platform.workspace import Workspace
from patent_spark.records.arrays import to_mask
from patent_spark.records.schemas import NUMBERS
from patent_spark.settings.sections import LabelSettings

TABLES = ("patents", "events", "conveyances", "features", "scores")
Shelved = Iterator[tuple[np.ndarray, pa.Table]]  # some patents, and a row for each


class Cataloguer:
    """Fills the local `folder` from the workspace's tables as they are now, and a local history."""

    def __init__(self, workspace: Workspace, scratch: Scratch, history: Path, folder: Path) -> None:
        self._workspace, self._scratch = workspace, scratch
        self._history, self._folder = history, folder
        self._commits = {name: workspace.table(name).current() for name in TABLES}
        self._patents, self._events, self._conveyances = (
            workspace.read(name, self._commits[name])
            for name in ("patents", "events", "conveyances")
        )
        with step("Cataloguing numbers and titles"):
            self._register = self._write_register()
        self._count = len(self._register.keys)

    def write(self, featuriser: Featuriser, label: LabelSettings, as_of: str) -> None:
        featuriser.save(self._folder / "featuriser.json")
        with step("Cataloguing parties and deals"), ThreadPoolExecutor(1) as pool:
            shelving = pool.submit(self._write_shelves)  # the driver would only wait for Spark
            self._write_citing()
            parties = self._write_parties()
            marked = with_is_event(self._events, self._patents, label)
            deals = self._scratch.keep(all_deals(marked, self._conveyances, as_of))
            had_event = self._write_deals(deals, parties)
            shelving.result()
        with step("Cataloguing patents and their neighbours"), ThreadPoolExecutor(1) as pool:
            members, keys = indexed_patents(deals), self._register.keys
            indexing = pool.submit(
                write_indexes,
                self._workspace,
                self._scratch,
                members,
                keys,
                featuriser,
                self._folder,
            )
            write_listing(
                self._folder,
                self._register,
                as_of,
                parties,
                had_event,
                self._history,
                faces=self._shelved("faces", self._rows("patents", "faces")),
                scores=self._shelved(
                    "reasons", self._rows("scores", "reasons", *PROBABILITY_COLUMNS)
                ),
            )
            indexing.result()

    def _write_register(self) -> Register:
        """Also the listing's titles, which are in the same order."""
        folder = self._folder / "register"
        in_order = self._patents.select("key", "grant_date", "title").orderBy("key")
        save_batches(
            (
                {
                    "register/keys": batch["key"].to_numpy(),
                    "register/granted": day_numbers(batch["grant_date"]),
                    "listing/titles": combine_chunks(batch["title"]),
                }
                for batch in self._scratch.stream(in_order)
            ),
            self._folder,
        )
        keys = np.load(folder / "keys.npy")
        for name in NUMBERS[1:]:
            pairs = keys_by_number(self._patents, name).select(F.col(name).cast("long"), "key")
            numbers, holders = (column.to_numpy() for column in pairs.toArrow().columns)
            order = np.argsort(numbers)
            np.save(folder / f"{name}.npy", [numbers[order], positions_in(keys, holders[order])])
        return load_arrays(Register, folder)

    def _write_citing(self) -> None:
        """Utility patents come first in the register, so the history numbers them alike."""
        folder, starts = self._folder / "citing", History.load(self._history).citing_starts
        folder.mkdir()
        np.save(folder / "starts.npy", np.pad(starts, (0, self._count + 1 - len(starts)), "edge"))
        shutil.copyfile(self._history / "citing_rows.npy", folder / "items.npy")

    def _write_parties(self) -> Parties:
        folder = self._folder / "parties"
        parties = self._scratch.keep(all_parties(self._patents, self._conveyances))
        batches = (
            {
                "keys": batch["key"].to_numpy(),
                "names": combine_chunks(batch["name"]),
                "may_license": to_mask(batch["may_license"]),
            }
            for batch in self._scratch.stream(parties.orderBy("key"))
        )
        save_batches(batches, folder)
        np.save(folder / "successor.npy", successors(np.load(folder / "keys.npy"), self._history))
        return load_arrays(Parties, folder)

    def _write_deals(self, deals: DataFrame, parties: Parties) -> np.ndarray:
        """Returns whether each patent has had the label's event."""
        batches = (
            {
                "patent": self._register.named_by("patent_id", batch["patent_id"]),
                "party": positions_in(parties.keys, batch["party"].fill_null(-1).to_numpy()),
                "kind": combine_chunks(batch["kind"]),
                "is_event": to_mask(batch["is_event"]),
                "executed_on": day_numbers(batch["executed_on"]),
                "record_id": combine_chunks(batch["record_id"]),
            }
            for batch in self._scratch.stream(deals.orderBy(*OLDEST_FIRST, "party"))
        )
        save_batches(batches, self._folder / "deals")
        saved = load_arrays(Deals, self._folder / "deals")
        deals_of = Ragged.of(saved.patent, np.arange(len(saved.patent)), self._count)
        save_arrays(deals_of, self._folder / "deals_of")
        had_event = np.zeros(self._count, bool)
        had_event[saved.patent[saved.is_event]] = True
        return had_event

    def _write_shelves(self) -> None:
        """Those that nothing else is derived from."""
        sources = {"conveyances": self._records(), "vectors": self._rows("features", "vectors")}
        for shelf, batches in sources.items():
            for _ in self._shelved(shelf, batches):
                pass

    def _records(self) -> Iterator[pa.Table]:
        """Each row under its own `patent_id`, or under the one that `events` found for it."""
        yield from self._rows("conveyances", "conveyances")
        found = self._events.where("matched_by != 'patent_id'").select("record_id", "patent_id")
        records = self._conveyances.select(*SHELVES["conveyances"])
        wanted = records.join(F.broadcast(found.select("record_id")), "record_id", "left_semi")
        yield from self._scratch.stream(
            wanted.dropDuplicates(["record_id"]).join(found, "record_id", "inner")
        )

    def _rows(self, table: str, shelf: str, *more: str) -> Iterator[pa.Table]:
        columns = ", ".join(["patent_id", *SHELVES[shelf], *more])
        return self._workspace.table(table).stream(
            f"SELECT {columns} FROM t", self._commits[table].version
        )

    def _shelved(self, shelf: str, batches: Iterable[pa.Table]) -> Shelved:
        """Put the rows of known patents on a shelf, and yield them on the way."""
        with new_shelf(self._folder / shelf, pa.schema(SHELVES[shelf]), self._count) as writer:
            for rows in batches:
                patents = self._register.named_by("patent_id", rows["patent_id"])
                if (patents < 0).any():
                    patents, rows = patents[patents >= 0], rows.filter(patents >= 0)
                writer.add(patents, rows)
                yield patents, rows

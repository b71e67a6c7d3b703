"""The history as arrays in a folder, mapped into memory and so shared by a machine's workers."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from patent_spark.platform.arrays import positions_in, search
from patent_spark.platform.files import read_json, write_json
from patent_spark.platform.mapped import load_arrays
from patent_spark.platform.ragged import spread

FORMAT_VERSION = 1
NEVER = 10**6  # a day
DAY_BITS, DAY_SHIFT = 21, 10**5  # so that days from the year 1700 up to NEVER fit a place


@dataclass(frozen=True)
class History:
    """Utility patents are rows, in order of `keys`. Days count from 1970.

    A patent's items in `NAME_...` run from `NAME_starts[row]` to `NAME_starts[row + 1]`.
    """

    until: int  # the last day whose records are held
    keys: np.ndarray
    first_owner: np.ndarray
    subclass: np.ndarray
    facts: np.ndarray  # (patents, 4): `features.static_features`, under its stored name
    milestones: np.ndarray  # (patents, 4): the grant, and the first record of each of DEALS
    entry_starts: np.ndarray
    entry_days: np.ndarray
    entry_kinds: np.ndarray  # places in ENTRY_KINDS
    entry_owners: np.ndarray
    cited_starts: np.ndarray
    cited_rows: np.ndarray
    citing_starts: np.ndarray
    citing_rows: np.ndarray
    parties: np.ndarray  # ascending keys of owners and subclasses
    places: np.ndarray  # ascending: see `place`
    totals: np.ndarray  # (places, TOTALS)

    def rows_of(self, keys: np.ndarray) -> np.ndarray:
        """Each patent's row, or -1."""
        return positions_in(self.keys, keys)

    def owners_on(self, rows: np.ndarray, day: np.ndarray) -> np.ndarray:
        """The party that each patent's records named as its owner by that day."""
        patent, entries = spread(self.entry_starts, rows)
        known = self.entry_days[entries] <= day[patent]
        count = np.bincount(patent[known], minlength=len(rows))
        owners = self.first_owner[rows]
        owners[count > 0] = self.entry_owners[(self.entry_starts[rows] + count - 1)[count > 0]]
        return owners

    def totals_on(self, parties: np.ndarray, day: np.ndarray) -> np.ndarray:
        """(parties, TOTALS) as they stood on each one's day; zeros for a party not yet seen."""
        index = positions_in(self.parties, parties)
        last = search(self.places, place(index, day), "right") - 1
        seen = (last >= 0) & (self.places[last] >> DAY_BITS == index)
        return np.asarray(self.totals[last] * seen[:, None], np.float64)

    @staticmethod
    def finish(folder: Path, until: int) -> None:
        """Complete a folder that holds all the other arrays."""
        np.save(folder / "until.npy", until)
        write_json(folder / "history.json", {"format_version": FORMAT_VERSION})

    @classmethod
    def load(cls, folder: Path) -> Self:
        read_json(folder / "history.json", FORMAT_VERSION)
        return load_arrays(cls, folder)


def place(party_index: np.ndarray, day: np.ndarray) -> np.ndarray:
    """One number that sorts by party and then by day."""
    return (party_index.astype(np.int64) << DAY_BITS) + day + DAY_SHIFT

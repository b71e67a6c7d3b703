"""An index of the tables, by which one patent among millions is found in a millisecond.

`score` derives it from the tables, so it is a cache. Patents are numbered by their place in the
`Register`, and parties by their place in `Parties`.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from patent_spark.answers.register import Register
from patent_spark.errors import UserError
from patent_spark.platform.files import local_copy, read_json
from patent_spark.platform.leases import ReadLease
from patent_spark.platform.mapped import load_arrays
from patent_spark.platform.ragged import Ragged
from patent_spark.platform.shelf import Shelf
from patent_spark.platform.workspace import Workspace

FORMAT_VERSION = 2  # 1 had no status "not scored yet"
STATUSES = ("scored", "not a utility patent", "had the event", "expired", "not scored yet")
NAMES = pa.list_(pa.string())
REASON = pa.struct({"factor": pa.string(), "text": pa.string(), "times": pa.float64()})
SHELVES = {
    "faces": {
        "application_id": pa.string(),
        "filing_date": pa.date32(),
        "abstract": pa.string(),
        "cpc": NAMES,
        "assignees": NAMES,
    },
    "conveyances": {
        "record_id": pa.string(),
        "kind": pa.string(),
        "convey_text": pa.string(),
        "executed_on": pa.date32(),
        "recorded_on": pa.date32(),
        "assignors": NAMES,
        "assignees": NAMES,
    },
    "reasons": {"reasons": pa.list_(REASON)},
    "vectors": {"text": pa.binary()},
}


@dataclass(frozen=True)
class Listing:
    """One value a patent, unless said otherwise."""

    titles: pa.Array
    status: np.ndarray  # places in STATUSES
    chances: np.ndarray  # (patents, horizons), NaN without a score
    ascending: np.ndarray  # all `p_3y` that are not NaN
    best_first: np.ndarray  # the patents in order of score
    first_owner: np.ndarray  # a party, or -1
    owner: np.ndarray
    subclass: np.ndarray  # of its first CPC code: a place in `subclasses`
    subclasses: np.ndarray  # ascending, the first of them ""
    subclass_chances: np.ndarray  # (subclasses, horizons): the mean of its scored patents


@dataclass(frozen=True)
class Parties:
    """Everyone who was granted or has received a patent or a right in one."""

    keys: np.ndarray  # ascending; see `party_keys`
    names: pa.Array
    successor: np.ndarray  # who it is today: itself, unless it has merged or been renamed
    may_license: np.ndarray  # no lender and no federal agency


@dataclass(frozen=True)
class Deals:
    """One row for each receiving party of a licence, a sale or the scored event, oldest first."""

    patent: np.ndarray
    party: np.ndarray
    kind: pa.Array
    is_event: np.ndarray
    executed_on: np.ndarray
    record_id: pa.Array


class Catalogue:
    """The parts of one catalogue. They stay readable when a newer one replaces it."""

    def __init__(
        self, folder: Path, about: dict[str, Any], shelves: Iterable[str] = SHELVES
    ) -> None:
        self.folder, self.about, self._lease = folder, about, ReadLease(folder)
        self.register = load_arrays(Register, folder / "register")
        self.listing = load_arrays(Listing, folder / "listing")
        self.parties = load_arrays(Parties, folder / "parties")
        self.deals = load_arrays(Deals, folder / "deals")
        # By patent: its deals, its assignees at grant, and the patents that cite it.
        self.deals_of, self.assignees_of, self.citing = self._lists(
            "deals_of", "assignees_of", "citing"
        )
        # The patents of each party and subclass, as places in `best_first`.
        self.of_owner, self.of_subclass = self._lists("of_owner", "of_subclass")
        self.shelves = {name: Shelf(folder / name) for name in shelves}

    def _lists(self, *names: str) -> list[Ragged]:
        return [load_arrays(Ragged, self.folder / name) for name in names]


def catalogues_folder(workspace: Workspace) -> Path:
    return workspace.root / f"catalogue{workspace.event_suffix}"


def pointer_file(workspace: Workspace) -> Path:
    """Names the current catalogue, and says which scores it holds."""
    return workspace.root / f"catalogue{workspace.event_suffix}.json"


def latest_catalogue(workspace: Workspace) -> dict[str, Any] | None:
    """The `about` of the current catalogue, if there is one."""
    return read_json(pointer_file(workspace), FORMAT_VERSION)


def open_catalogue(workspace: Workspace) -> Catalogue:
    tried = None
    # A job may replace the catalogue between our reading its name and opening it.
    while (about := latest_catalogue(workspace)) and about != tried:
        with suppress(FileNotFoundError):
            return Catalogue(local_copy(catalogues_folder(workspace) / about["name"]), about)
        tried = about
    remedy = "score" if workspace.table("scores").exists() else "run PATH"
    raise UserError(
        f"{workspace.root} has no catalogue of scored patents. Run `patent-spark {remedy}` "
        "first, or give another --workspace."
    )

"""Draws the recorded history of simulated patents: licences, and all that only resembles one."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from patent_spark.simulation.patents import Patents
from patent_spark.simulation.world import (
    DATA_END,
    DEAL_RATE,
    DEAL_SHARE,
    DECAY_DAYS,
    YEAR,
    World,
    baseline_hazard,
    lists,
    text,
)

LICENSES = (
    "LICENSE (SEE DOCUMENT FOR DETAILS).",
    "EXCLUSIVE LICENSE AGREEMENT",
    "EXCLUSIVE LICENCE",
    "NON-EXCLUSIVE SUBLICENSE",
)
GOVERNMENT = ("CONFIRMATORY LICENSE", "GOVERNMENT INTEREST AGREEMENT", "LICENSE")
ASSIGNMENTS = ("ASSIGNMENT OF ASSIGNORS INTEREST", "ASSIGNMENT OF ASSIGNOR'S INTEREST")
PLEDGES = ("SECURITY INTEREST", "PATENT SECURITY AGREEMENT")
# Records that are no event of any kind, by their number a patent.
OTHERS = {
    "RELEASE BY SECURED PARTY": 0.2,
    "CHANGE OF NAME": 0.2,
    "MERGER": 0.08,
    "CORRECTIVE ASSIGNMENT TO CORRECT THE ASSIGNEE NAME": 0.1,
    "TERMINATION OF LICENSE AGREEMENT": 0.002,
    "CHANGE OF NAME OF LICENSEE": 0.001,
    "RELEASE OF SECURITY INTEREST IN PATENTS AND LICENSES": 0.002,
}


class History:
    """Draws the records of one chunk of patents."""

    def __init__(self, world: World, patents: Patents, rng: np.random.Generator) -> None:
        self.world, self.patents, self.rng = world, patents, rng
        self.count = len(patents.owner)
        self.rows = np.arange(self.count)
        self.inventors = self._people(self.count)
        self.holders = pc.coalesce(
            pc.utf8_upper(world.owners.take(pa.array(patents.owner, mask=patents.owner < 0))),
            self.inventors,
        )

    def single_records(self, hazard: np.ndarray) -> pa.Table:
        """Every record that covers one patent. `hazard` is the daily licensing hazard at grant."""
        patents, rng = self.patents, self.rng
        assigned = self.rows[patents.owner >= 0]
        hired = assigned.repeat(1 + rng.poisson(0.95, len(assigned)))
        signed = patents.filed[hired] + rng.integers(-30, 120, len(hired))
        funded = self._some(np.where(self.world.is_university[patents.owner], 0.2, 0.005))
        confirmed = patents.filed[funded] + rng.gamma(1.2, 2 * YEAR, len(funded))
        agencies = pa.repeat("UNITED STATES DEPARTMENT OF ENERGY", len(funded))
        early = self._some(0.002)
        own_hazard = hazard * np.where(patents.owner >= 0, 1 - DEAL_SHARE, 1)
        used_up = rng.exponential(size=self.count) / (own_hazard * DECAY_DAYS)
        licensed = self.rows[used_up < 1]
        licensed_on = patents.granted[licensed] + np.ceil(
            -DECAY_DAYS * np.log1p(-used_up[licensed])
        )
        appeal = np.sqrt(patents.relative_hazard)
        records = [
            self._records(
                hired, ASSIGNMENTS, signed, self._people(len(hired)), self.holders.take(hired)
            ),
            self._records(funded, GOVERNMENT, confirmed, None, agencies),
            self._records(early, LICENSES, patents.granted[early] - 100),
            self._records(licensed, LICENSES, licensed_on),
            self._after_grant(0.25 * appeal, ASSIGNMENTS),
            self._after_grant(0.3 * appeal, PLEDGES),
            self._after_grant(0.003, ("SECURITY INTEREST IN PATENTS AND LICENSES",)),
            *(self._after_grant(share, (wording,)) for wording, share in OTHERS.items()),
        ]
        return pa.concat_tables(records)

    def deal_members(self, hazard: np.ndarray) -> pa.Table:
        """Which patents each portfolio deal covers.

        An owner's deals are a Poisson process, and a patent joins each with a chance in
        proportion to its hazard. So patents share deals, yet each has exactly its stated hazard.
        """
        patents = self.patents
        days = np.ceil(self.world.deal_days[patents.owner])
        age = days - patents.granted[:, None]
        chance = DEAL_SHARE * hazard[:, None] * baseline_hazard(np.maximum(age, 0)) / DEAL_RATE
        joins = (self.rng.random(age.shape) < chance) & (age > 0) & (patents.owner >= 0)[:, None]
        rows, deal = np.nonzero(joins)
        return pa.table(
            {
                "owner": patents.owner[rows],
                "day": days[rows, deal],
                "property": _properties(patents.table.take(rows), np.ones(len(rows), bool)),
            }
        )

    def _some(self, chance: np.ndarray | float) -> np.ndarray:
        return self.rows[self.rng.random(self.count) < chance]

    def _after_grant(self, chance: np.ndarray | float, wordings: tuple[str, ...]) -> pa.Table:
        rows = self._some(chance)
        days = self.patents.granted[rows] + 1 + self.rng.exponential(4 * YEAR, len(rows))
        return self._records(rows, wordings, days)

    def _people(self, count: int) -> pa.Array:
        family, given = self.rng.integers(0, 50_000, (2, count))
        return pc.utf8_upper(text(self.world.name(family), ", ", self.world.name(given)))

    def _records(
        self,
        rows: np.ndarray,
        wordings: tuple[str, ...],
        executed: np.ndarray,
        assignors: pa.Array | None = None,
        assignees: pa.Array | None = None,
    ) -> pa.Table:
        # The office fills in the patent number later, and sometimes never.
        numbered = (executed > self.patents.granted[rows]) | (self.rng.random(len(rows)) < 0.7)
        numbers = self.patents.table.select(["patent_id", "application_id", "publication_id"])
        properties = lists(_properties(numbers.take(rows), numbered), np.ones(len(rows)))
        assignors = self.holders.take(rows) if assignors is None else assignors
        return _table(self.world, self.rng, wordings, executed, assignors, assignees, properties)


def deal_records(world: World, members: pa.Table, rng: np.random.Generator) -> pa.Table:
    """One record for each portfolio deal, from the `deal_members` of every chunk."""
    members = members.sort_by([("owner", "ascending"), ("day", "ascending")])
    keys = np.column_stack([members["owner"], members["day"]])
    deals, sizes = np.unique(keys, axis=0, return_counts=True)
    owners = pc.utf8_upper(world.owners.take(deals[:, 0].astype(int)))
    properties = lists(members["property"].combine_chunks(), sizes)
    return _table(world, rng, LICENSES, deals[:, 1], owners, None, properties)


def _properties(patents: pa.Table, numbered: np.ndarray) -> pa.Array:
    columns = {
        name: patents[name].combine_chunks() for name in ("application_id", "publication_id")
    }
    columns["patent_id"] = pc.if_else(numbered, patents["patent_id"].combine_chunks(), None)
    return pa.StructArray.from_arrays(list(columns.values()), list(columns))


def _table(
    world: World,
    rng: np.random.Generator,
    wordings: tuple[str, ...],
    executed: np.ndarray,
    assignors: pa.Array,
    assignees: pa.Array | None,
    properties: pa.Array,
) -> pa.Table:
    count = len(executed)
    if assignees is None:
        assignees = pc.utf8_upper(text(world.name(rng.integers(0, 5_000, count)), " Holdings LLC"))
    executed = executed.astype(np.int32)
    recorded = executed + rng.lognormal(np.log(30), 1.1, count).astype(np.int32)
    table = pa.table(
        {
            "convey_text": pa.array(wordings).take(rng.integers(0, len(wordings), count)),
            "executed_on": pa.array(executed, pa.date32()),
            "recorded_on": pa.array(recorded, pa.date32()),
            "assignors": lists(assignors, np.ones(count)),
            "assignees": lists(assignees, np.ones(count)),
            "properties": properties,
        }
    )
    return table.filter(recorded <= DATA_END)

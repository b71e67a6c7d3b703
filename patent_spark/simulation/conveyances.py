"""Draws the recorded history of simulated patents: licences, and all that only resembles one."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from patent_spark.simulation.columns import dates, lists, text
from patent_spark.simulation.language import invented_names, people
from patent_spark.simulation.owners import NEVER
from patent_spark.simulation.patents import Patents
from patent_spark.simulation.world import (
    DATA_END,
    DEAL_RATE,
    DEAL_SHARE,
    DECAY_DAYS,
    YEAR,
    YEAR_STARTS,
    World,
    baseline_hazard,
    cumulative_baseline,
    year_of,
    yearly_exposure,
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
RENAMINGS = ("CHANGE OF NAME", "MERGER")
MOVED_SHARE = 0.6  # of an owner's patents, when it sets up a holding company
# Records that are no event of any kind, by their number a patent.
OTHERS = {
    "RELEASE BY SECURED PARTY": 0.25,
    "CORRECTIVE ASSIGNMENT TO CORRECT THE ASSIGNEE NAME": 0.25,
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
        self.inventors = people(self.count, rng)
        moved_on = world.owners.moved_on[patents.owner]
        is_moved = self._is_in_hand(moved_on) & (rng.random(self.count) < MOVED_SHARE)
        self.moved_on = np.where(is_moved, moved_on, NEVER)

    def single_records(self, hazard: np.ndarray, license_rate: float) -> pa.Table:
        """Every record that covers one patent. `hazard` is (patents, years), daily, at age 0."""
        patents, owners, rng = self.patents, self.world.owners, self.rng
        assigned = self.rows[patents.owner >= 0]
        hired = assigned.repeat(1 + rng.poisson(0.95, len(assigned)))
        signed = patents.filed[hired] + rng.integers(-30, 120, len(hired))
        funded = self._some(np.where(self.world.is_university[patents.owner], 0.2, 0.005))
        confirmed = patents.filed[funded] + rng.gamma(1.2, 2 * YEAR, len(funded))
        agencies = pa.repeat("UNITED STATES DEPARTMENT OF ENERGY", len(funded))
        early = self._some(license_rate / 20)
        licensed, licensed_on = self._single_licences(hazard)
        licensees = self.world.draw_buyers(patents.field[licensed], patents.theme[licensed], rng)
        sold = self.rows[np.isfinite(patents.sold_on)]
        renamed_on = owners.renamed_on[patents.owner]
        renamed = self.rows[self._is_in_hand(renamed_on) & (renamed_on < self.moved_on)]
        moved = self.rows[self.moved_on < NEVER]
        renamed_on, moved_on = renamed_on[renamed], self.moved_on[moved]
        employers = self._holders(hired, patents.granted[hired])
        records = [
            self._records(hired, ASSIGNMENTS, signed, employers, people(len(hired), rng)),
            self._records(funded, GOVERNMENT, confirmed, agencies),
            self._records(early, LICENSES, patents.granted[early] - 100),
            self._records(
                licensed, LICENSES, licensed_on, owners.recorded(licensees, licensed_on, rng)
            ),
            self._records(
                sold,
                ASSIGNMENTS,
                patents.sold_on[sold],
                self._holders(sold, patents.sold_on[sold] + 1),
            ),
            self._records(renamed, RENAMINGS, renamed_on, self._holders(renamed, renamed_on + 1)),
            self._records(moved, ASSIGNMENTS, moved_on, self._holders(moved, moved_on + 1)),
            self._after_grant(0.3 * patents.appeal, PLEDGES),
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
        own = np.take_along_axis(hazard * self._deal_share(), year_of(days), axis=1)
        chance = own * baseline_hazard(np.maximum(age, 0)) / DEAL_RATE
        joins = (self.rng.random(age.shape) < chance) & (age > 0)
        joins &= days < patents.lives.ends_on[:, None]
        rows, deal = np.nonzero(joins)
        return pa.table(
            {
                "owner": patents.owner[rows],
                "day": days[rows, deal],
                "buyer": self.world.draw_buyers(patents.field[rows], patents.theme[rows], self.rng),
                "property": _properties(patents.table.take(rows), np.ones(len(rows), bool)),
            }
        )

    def _deal_share(self) -> np.ndarray:
        """(patents, years). Only the first owner makes portfolio deals."""
        unsold = self.patents.sold_on[:, None] >= YEAR_STARTS[1:]
        return np.asarray(DEAL_SHARE * (unsold & (self.patents.owner >= 0)[:, None]))

    def _single_licences(self, hazard: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The patents, and the day on which each has used up an exponential amount of hazard."""
        granted, own = self.patents.granted, hazard * (1 - self._deal_share())
        yearly = own * yearly_exposure(granted, np.inf)
        left = self.rng.exponential(size=(self.count, 1)) - (np.cumsum(yearly, axis=1) - yearly)
        rows, year = np.nonzero((left >= 0) & (left < yearly))
        before = cumulative_baseline(np.maximum(YEAR_STARTS[year] - granted[rows], 0))
        reached = before + left[rows, year] / own[rows, year]
        return rows, granted[rows] + np.ceil(-DECAY_DAYS * np.log1p(-reached / DECAY_DAYS))

    def _holders(self, rows: np.ndarray, days: np.ndarray) -> pa.Array:
        patents = self.patents
        owner = np.where(days > patents.sold_on[rows], patents.buyer[rows], patents.owner[rows])
        by_holding = (days > self.moved_on[rows]) & (days <= patents.sold_on[rows])
        names = self.world.owners.recorded(owner, days, self.rng, by_holding)
        return pc.coalesce(names, self.inventors.take(rows))

    def _is_in_hand(self, days: np.ndarray) -> np.ndarray:
        """Whether each patent is granted and still its first owner's on its day."""
        patents = self.patents
        return np.asarray(
            (patents.owner >= 0) & (patents.granted < days) & (days < patents.sold_on)
        )

    def _some(self, chance: np.ndarray | float) -> np.ndarray:
        return self.rows[self.rng.random(self.count) < chance]

    def _after_grant(self, chance: np.ndarray | float, wordings: tuple[str, ...]) -> pa.Table:
        rows = self._some(chance)
        days = self.patents.granted[rows] + 1 + self.rng.exponential(4 * YEAR, len(rows))
        return self._records(rows, wordings, days)

    def _records(
        self,
        rows: np.ndarray,
        wordings: tuple[str, ...],
        executed: np.ndarray,
        assignees: pa.Array | None = None,
        assignors: pa.Array | None = None,
    ) -> pa.Table:
        # The office fills in the patent number later, and sometimes never.
        numbered = (executed > self.patents.granted[rows]) | (self.rng.random(len(rows)) < 0.7)
        numbers = self.patents.table.select(["patent_id", "application_id", "publication_id"])
        properties = lists(_properties(numbers.take(rows), numbered), np.ones(len(rows)))
        assignors = self._holders(rows, executed) if assignors is None else assignors
        records = _table(self.rng, wordings, executed, assignors, assignees, properties)
        return _on_file(records.filter(executed < self.patents.lives.ends_on[rows]))


def deal_records(world: World, members: pa.Table, rng: np.random.Generator) -> pa.Table:
    """One record for each portfolio deal, from the `deal_members` of every chunk."""
    members = members.sort_by([("owner", "ascending"), ("day", "ascending")])
    keys = np.column_stack([members["owner"], members["day"]])
    deals, sizes = np.unique(keys, axis=0, return_counts=True)
    parties = deals[:, 0].astype(int), members["buyer"].to_numpy()[np.cumsum(sizes) - 1]
    owners, buyers = (world.owners.recorded(party, deals[:, 1], rng) for party in parties)
    properties = lists(members["property"].combine_chunks(), sizes)
    return _on_file(_table(rng, LICENSES, deals[:, 1], owners, buyers, properties))


def recording_lags(count: int, rng: np.random.Generator) -> np.ndarray:
    """In days. As in real records, the median is 28 and the mean 206, and 15% exceed a year."""
    prompt, late = rng.lognormal(np.log([21, 740]), [1.1, 0.75], (count, 2)).T
    return np.where(rng.random(count) < 0.18, late, prompt).astype(int)


def _on_file(records: pa.Table) -> pa.Table:
    return records.filter(pc.field("recorded_on") <= dates(np.array([DATA_END]))[0])


def _properties(patents: pa.Table, numbered: np.ndarray) -> pa.Array:
    columns = {
        name: patents[name].combine_chunks() for name in ("application_id", "publication_id")
    }
    columns["patent_id"] = pc.if_else(numbered, patents["patent_id"].combine_chunks(), None)
    return pa.StructArray.from_arrays(list(columns.values()), list(columns))


def _table(
    rng: np.random.Generator,
    wordings: tuple[str, ...],
    executed: np.ndarray,
    assignors: pa.Array,
    assignees: pa.Array | None,
    properties: pa.Array,
) -> pa.Table:
    count = len(executed)
    if assignees is None:
        ending = " Bank, N.A." if "SECURITY" in wordings[0] else " Holdings LLC"
        assignees = text(invented_names(rng.integers(10**7, 10**7 + 5_000, count)), ending)
    return pa.table(
        {
            "convey_text": pa.array(wordings).take(rng.integers(0, len(wordings), count)),
            "executed_on": dates(executed),
            "recorded_on": dates(executed + recording_lags(count, rng)),
            "assignors": lists(pc.utf8_upper(assignors), np.ones(count)),
            "assignees": lists(pc.utf8_upper(assignees), np.ones(count)),
            "properties": properties,
        }
    )

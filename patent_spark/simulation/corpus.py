"""Writes a simulated corpus of any size, a chunk at a time."""

import importlib
from contextlib import closing
from pathlib import Path
from typing import Protocol

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from scipy.optimize import brentq

from patent_spark.licensing.horizons import HORIZONS
from patent_spark.settings.sections import SimulateSettings
from patent_spark.simulation.columns import dates
from patent_spark.simulation.conveyances import History, deal_records
from patent_spark.simulation.lives import fee_events
from patent_spark.simulation.patents import Patents, draw_patents
from patent_spark.simulation.status_files import StatusFiles
from patent_spark.simulation.world import (
    DATA_END,
    DEAL_RATE,
    DEAL_SHARE,
    World,
    yearly_exposure,
)

CHUNK_PATENTS = 50_000
MAX_HAZARD = DEAL_RATE / DEAL_SHARE  # above it, the chance of joining a deal would pass 1
README = """Simulated data, written by `patent-spark simulate`. No patent, party or record is real.
truth.parquet has each patent's true probability of a commercial licence within 1, 3 and 5 years
of its grant, if it is kept in force, given who will own it and their appetite for licensing in
those years. It also has the chance of a lapse at each anniversary, and the day on which it ends.
"""


class Layout(Protocol):
    """The class `Writer` of a module `NAME_layout`, which takes the folder to write into."""

    def write_patents(self, patents: pa.Table) -> None:
        """Add rows with the columns of `draw_patents`."""

    def write_records(self, records: pa.Table) -> None:
        """Add records: reel, frame, convey_text, the two dates, the parties and `properties`."""

    def close(self) -> None:
        """Finish the files."""


def write_corpus(folder: Path, settings: SimulateSettings) -> int:
    """Write the source files and `truth.parquet`. Returns the number of records."""
    module = importlib.import_module(f"patent_spark.simulation.{settings.layout}_layout")
    layout: Layout = module.Writer(folder)
    (folder / "README.txt").write_text(README)
    world = World(settings.patents, settings.seed, settings.drift)
    rng = np.random.default_rng([settings.seed, 1])
    scale, truth, members, written = _hazard_scale(world, settings, rng), [], [], 0
    with closing(layout), closing(StatusFiles(folder)) as status:
        for start in range(0, settings.patents, CHUNK_PATENTS):
            position = np.arange(start, min(start + CHUNK_PATENTS, settings.patents))
            patents = draw_patents(world, position, settings.patents, settings.sale_rate, rng)
            hazard = np.minimum(scale * patents.relative_hazard, MAX_HAZARD)
            layout.write_patents(patents.table)
            status.write_terms(patents.table)
            status.write_fees(
                fee_events(patents.table, patents.lives, patents.is_small_entity, rng)
            )
            history = History(world, patents, rng)
            written += _record(
                layout, history.single_records(hazard, settings.license_rate), written
            )
            members.append(history.deal_members(hazard))
            truth.append(_truth(patents, hazard))
        written += _record(layout, deal_records(world, pa.concat_tables(members), rng), written)
    pq.write_table(pa.concat_tables(truth), folder / "truth.parquet")
    return written


def _record(layout: Layout, records: pa.Table, written: int) -> int:
    """Write records after the `written` ones. Returns their number."""
    reel, frame = np.divmod(written + np.arange(len(records)), 999)
    records = records.append_column("reel", pa.array(reel + 12_000))
    layout.write_records(records.append_column("frame", pa.array(frame + 1)))
    return len(records)


def _truth(patents: Patents, hazard: np.ndarray) -> pa.Table:
    licensed = {
        f"true_p_{name}": -np.expm1(-(hazard * yearly_exposure(patents.granted, days)).sum(1))
        for name, days in HORIZONS.items()
    }
    lives = patents.lives
    lapses = {f"true_lapse_{4 * (fee + 1)}y": lives.lapse_chances[:, fee] for fee in range(3)}
    ends = {"true_end": dates(lives.ends_on)}
    return pa.table({"patent_id": patents.table["patent_id"], **licensed, **lapses, **ends})


def _hazard_scale(world: World, settings: SimulateSettings, rng: np.random.Generator) -> float:
    """The factor that licenses `license_rate` of the patents by the data's end."""
    pilot = draw_patents(world, np.arange(5_000), 5_000, settings.sale_rate, rng)
    exposure = yearly_exposure(
        pilot.granted, np.minimum(DATA_END, pilot.lives.ends_on) - pilot.granted
    )

    def excess(scale: float) -> float:
        hazard = np.minimum(scale * pilot.relative_hazard, MAX_HAZARD)
        return float(-np.expm1(-(hazard * exposure).sum(1)).mean() - settings.license_rate)

    return float(brentq(excess, 0, 1))

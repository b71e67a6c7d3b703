"""Builds a history: Spark follows the owners and sums the totals, and the driver streams them."""

from concurrent.futures import ThreadPoolExecutor
from datetime import date
from pathlib import Path

import numpy as np
from pyspark.sql import DataFrame

from patent_spark.licensing.history import faces, timelines
from patent_spark.licensing.history.packing import Packer
from patent_spark.licensing.history.records import recorded_entries
from patent_spark.licensing.history.store import History
from patent_spark.licensing.history.tallies import running_totals
from patent_spark.platform.arrays import day_number
from patent_spark.platform.scratch import Scratch


def write_history(
    folder: Path,
    scratch: Scratch,
    patents: DataFrame,
    events: DataFrame,
    conveyances: DataFrame,
    parties: DataFrame,
    until: date,
) -> None:
    """Fill a local `folder` with what had been recorded by `until`."""
    folder.mkdir(exist_ok=True)
    utility = patents.where("patent_type = 'utility'")
    packer = Packer(scratch, folder, np.sort(utility.select("key").toArrow()["key"].to_numpy()))

    def pack_citations() -> None:
        packer.cited(faces.backward_citations(utility))
        packer.citing(faces.forward_citations(utility, until))

    # Two chains of jobs, so that the executors work on one while the driver streams the other.
    with ThreadPoolExecutor(1) as pool:
        citations = pool.submit(pack_citations)
        described = scratch.keep(faces.faces(utility))
        entries = recorded_entries(events, conveyances, parties, until)
        steps = scratch.keep(timelines.timelines(described, entries, day_number(until)))
        packer.patents(described, timelines.first_deals(steps))
        packer.entries(timelines.recorded_steps(steps))
        packer.totals(running_totals(steps))
        citations.result()
    History.finish(folder, day_number(until))

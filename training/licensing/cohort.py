"""The test patents as arrays: a few numbers each."""

from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from patent_spark.licensing.horizons import PROBABILITY_COLUMNS
from patent_spark.licensing.study import Study
from patent_spark.platform.arrays import combine_chunks, positions_in
from patent_spark.platform.tables import Table
from patent_spark.platform.workspace import Workspace
from patent_spark.records.parties import NO_PARTY, party_keys


@dataclass(frozen=True)
class Cohort:
    """One value a patent, in the order of `patent_id`."""

    event: np.ndarray
    duration_days: np.ndarray
    grant_date: np.ndarray
    owner: np.ndarray  # numbered from 0; a patent with no assignee is its own owner
    owner_rate: np.ndarray  # the owner's events a patent-day before the test period
    groups: dict[str, dict[str, np.ndarray]]  # by kind of grouping, a mask for each group

    def subset(self, rows: np.ndarray) -> Cohort:
        """The patents of a mask."""
        return Cohort(
            self.event[rows],
            self.duration_days[rows],
            self.grant_date[rows],
            np.unique(self.owner[rows], return_inverse=True)[1],
            self.owner_rate[rows],
            {
                kind: {name: mask[rows] for name, mask in masks.items()}
                for kind, masks in self.groups.items()
            },
        )


def studied_features(workspace: Workspace, study: Study) -> DataFrame:
    """The version of `features` that the study was fitted on."""
    return workspace.table("features").read(workspace.spark, study.provenance.features_version)


def read_cohort(features: DataFrame) -> Cohort:
    """The test patents, and what the training labels say of their first assignees."""
    named = features.fillna({"owner": "", "cpc_section": "none"})
    tested = named.where("split = 'test'").select(
        "patent_id", "event", "duration_days", "grant_date", "owner", "cpc_section"
    )
    rows = tested.toArrow().sort_by("patent_id")
    by_owner = named.where(F.col("split").isin("train", "validation")).groupBy("owner")
    past = by_owner.agg(
        F.count_if("event").alias("events"),
        F.sum("duration_days").alias("days"),
        F.count_if(F.col("split") == "train").alias("trained"),
    ).toArrow()
    keys = [party_keys(combine_chunks(table["owner"])) for table in (rows, past)]
    ids = np.unique(np.r_[NO_PARTY, *keys])
    owner, past_owner = (positions_in(ids, own) for own in keys)
    events, days, trained = (
        np.bincount(past_owner, past[name].to_numpy(), len(ids))
        for name in ("events", "days", "trained")
    )
    # As if each owner also had one event at the overall rate, or small ones would top the list.
    rate = (events + 1) / (days + max(days.sum(), 1) / max(events.sum(), 1))
    is_named, is_seen = owner > 0, trained[owner] > 0
    familiarity = {
        "no assignee": ~is_named,
        "seen": is_named & is_seen,
        "unseen": is_named & ~is_seen,
    }
    sections = {
        name: np.asarray(pc.equal(rows["cpc_section"], name))
        for name in sorted(rows["cpc_section"].unique().to_pylist())
    }
    units = np.where(owner == 0, len(ids) + np.arange(len(owner)), owner)
    return Cohort(
        event=rows["event"].to_numpy(),
        duration_days=rows["duration_days"].to_numpy(),
        grant_date=rows["grant_date"].to_numpy(),
        owner=np.unique(units, return_inverse=True)[1],
        owner_rate=rate[owner],
        groups={"cpc_section": sections, "owner": familiarity},
    )


def read_predictions(predictions: Table, model: str) -> np.ndarray:
    """One model's probabilities as (horizons, patents), in the order of the cohort."""
    columns = ", ".join(PROBABILITY_COLUMNS)
    rows = predictions.query(f"SELECT patent_id, {columns} FROM t WHERE model = '{model}'")
    order = pc.sort_indices(rows["patent_id"]).to_numpy()  # the query's own sort holds on to memory
    return np.stack([rows[name].to_numpy()[order] for name in PROBABILITY_COLUMNS])

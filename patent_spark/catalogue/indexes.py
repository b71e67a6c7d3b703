"""Builds the indexes of neighbours, each in one Spark task."""

import shutil
from collections.abc import Mapping
from functools import partial, reduce
from pathlib import Path

import numpy as np
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from patent_spark.catalogue.inputs import Inputs
from patent_spark.catalogue.neighbours import Neighbours, unit_vectors
from patent_spark.licensing.features.featuriser import Featuriser
from patent_spark.platform.scratch import read_batches
from patent_spark.platform.tasks import Tasks
from patent_spark.records.numbers import key_array

TRIALS = 500  # patents on which each index is tried
TRIAL = "trial"


def write_indexes(
    inputs: Inputs, members: Mapping[str, DataFrame], featuriser: Featuriser, folder: Path
) -> None:
    """`NAME.faiss` for each set of `members`. A patent's id in it is its key."""
    trials = inputs.listing.select("patent_id").orderBy(F.xxhash64("patent_id")).limit(TRIALS)
    groups = {**members, TRIAL: trials}
    wanted = reduce(
        DataFrame.union, (ids.withColumn("group", F.lit(name)) for name, ids in groups.items())
    )
    features = inputs.read("features").select("patent_id", "text")
    # Broadcast, so that the vectors stay where they are.
    vectors = inputs.scratch.write(features.join(F.broadcast(wanted), "patent_id", "inner"))
    for built in Tasks(inputs.workspace).map(partial(_build, vectors, featuriser), list(members)):
        with built.open("rb") as source, (folder / built.name).open("wb") as target:
            shutil.copyfileobj(source, target, 16 << 20)


def _build(vectors: Path, featuriser: Featuriser, name: str) -> Path:
    def read(group: str) -> tuple[np.ndarray, np.ndarray]:
        keys, units = [], []
        for batch in read_batches(vectors):
            rows = batch.filter(np.asarray(batch["group"]) == group)
            keys.append(key_array(rows["patent_id"]))
            units.append(unit_vectors(rows["text"], featuriser).astype(np.float16))
        return np.concatenate(keys), np.concatenate(units)

    path = vectors / f"{name}.faiss"
    Neighbours.build(*read(name), trials=read(TRIAL)[1]).save(path)
    return path

"""Builds the indexes of neighbours, each in one Spark task, so no vector reaches the driver."""

import shutil
from collections.abc import Mapping
from functools import partial, reduce
from pathlib import Path

import numpy as np
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from patent_spark.answers.neighbours import Neighbours, unit_vectors
from patent_spark.licensing.features.featuriser import Featuriser
from patent_spark.platform.arrays import positions_in
from patent_spark.platform.scratch import Scratch, read_batches
from patent_spark.platform.tasks import Tasks
from patent_spark.platform.workspace import Workspace
from patent_spark.records.numbers import key_array, patents_of_keys

TRIALS = 500  # patents on which each index is tried
TRIAL = "trial"


def write_indexes(
    workspace: Workspace,
    scratch: Scratch,
    members: Mapping[str, DataFrame],
    keys: np.ndarray,
    featuriser: Featuriser,
    folder: Path,
) -> None:
    """`NAME.faiss` for each set of `members`. A patent's id in it is its place among the `keys`."""
    spark = workspace.spark
    tried = patents_of_keys(keys[:: max(1, len(keys) // TRIALS)])[0]
    trials = spark.range(1).select(F.explode(F.split(F.lit(" ".join(tried.to_pylist())), " ")))
    groups = {**members, TRIAL: trials.toDF("patent_id")}
    wanted = reduce(
        DataFrame.union, (ids.withColumn("group", F.lit(name)) for name, ids in groups.items())
    )
    features = workspace.table("features").read(spark).select("patent_id", "text")
    # Broadcast, so that the vectors stay where they are.
    vectors = scratch.write(features.join(F.broadcast(wanted), "patent_id", "inner"))
    for built in Tasks(workspace).map(partial(_build, vectors, keys, featuriser), list(members)):
        with built.open("rb") as source, (folder / built.name).open("wb") as target:
            shutil.copyfileobj(source, target, 16 << 20)


def _build(vectors: Path, keys: np.ndarray, featuriser: Featuriser, name: str) -> Path:
    def read(group: str) -> tuple[np.ndarray, np.ndarray]:
        patents, units = [], []
        for batch in read_batches(vectors):
            rows = batch.filter(np.asarray(batch["group"]) == group)
            patents.append(positions_in(keys, key_array(rows["patent_id"])))
            units.append(unit_vectors(rows["text"], featuriser).astype(np.float16))
        held = np.concatenate(patents) >= 0
        return np.concatenate(patents)[held], np.concatenate(units)[held]

    path = vectors / f"{name}.faiss"
    Neighbours.build(*read(name), trials=read(TRIAL)[1]).save(path)
    return path

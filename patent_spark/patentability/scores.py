"""Writes the table `patentability`: a score for each application and model."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from patent_spark.patentability.predictor import Predictor
from patent_spark.patentability.provenance import PatentabilityProvenance
from patent_spark.patentability.sample import COLUMNS, Sample
from patent_spark.platform.arrays import open_parquet
from patent_spark.platform.files import local_copy
from patent_spark.platform.tables import Commit
from patent_spark.platform.workspace import Workspace

TABLE = "patentability"
SCHEMA = "application_id string, model string, score double"
BATCH_ROWS = 5_000


def write_scores(
    workspace: Workspace, features: Commit, held_out: pa.Table, provenance: PatentabilityProvenance
) -> None:
    """`held_out` has the `key` of each row that was fitted on, and its out-of-fold scores."""
    folder = workspace.root / provenance.folder
    shared = workspace.spark.sparkContext.broadcast(held_out)

    def score(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            yield from _scored(pa.table(batch), _predictor(folder), shared.value)

    rows = workspace.read("application_features", features)
    wanted = rows.select(*dict.fromkeys(["application_id", "key", *COLUMNS]))
    workspace.table(TABLE).overwrite(wanted.mapInArrow(score, SCHEMA), provenance)


def feature_files(workspace: Workspace, features: Commit) -> list[Path]:
    """The files of one version of `application_features`."""
    files = workspace.table("application_features").files(features.version)
    return [file["path"] for file in files if file["num_records"]]


def feature_batches(path: Path, *columns: str) -> Iterator[pa.Table]:
    """Some columns of a file, a bounded number of rows at a time."""
    with open_parquet(path) as file:
        yield from map(pa.table, file.iter_batches(BATCH_ROWS, columns=columns, use_threads=False))


def _scored(rows: pa.Table, predictor: Predictor, held_out: pa.Table) -> Iterator[pa.RecordBatch]:
    fitted_on = held_out.take(pc.index_in(rows["key"], held_out["key"].combine_chunks()))
    sample = Sample.of(rows, predictor.about["embedding_width"])
    for name, scores in predictor.score_sample(sample).items():
        columns = {
            "application_id": rows["application_id"],
            "model": pa.repeat(name, len(rows)),
            "score": pc.coalesce(fitted_on[name], pa.array(scores.astype(np.float64))),
        }
        yield from pa.table(columns).to_batches()


@lru_cache(maxsize=1)
def _predictor(folder: Path) -> Predictor:
    return Predictor(local_copy(folder))

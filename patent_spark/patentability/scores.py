"""Writes the table `patentability`: a score for each application and model."""

from collections.abc import Iterator, Mapping
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from deltalake.transaction import AddAction

from patent_spark.patentability.predictor import Predictor
from patent_spark.patentability.sample import COLUMNS, Sample
from patent_spark.platform.arrays import open_parquet
from patent_spark.platform.files import local_copy
from patent_spark.platform.table_files import commit_files, live_files, write_files
from patent_spark.platform.tables import Commit
from patent_spark.platform.tasks import Tasks
from patent_spark.platform.workspace import Workspace

TABLE = "patentability"
SCHEMA = pa.schema({"application_id": pa.string(), "model": pa.string(), "score": pa.float64()})
BATCH_ROWS = 5_000


def write_scores(
    workspace: Workspace, features: Commit, held_out: pa.Table, stamp: Mapping[str, Any]
) -> None:
    """`held_out` has the `key` of each row that was fitted on, and its out-of-fold scores."""
    table, folder = workspace.table(TABLE), workspace.root / stamp["folder"]
    work = partial(_score_file, table.path, folder, held_out)
    written = Tasks(workspace).map(work, feature_files(workspace, features))
    commit_files(table, [file for files in written for file in files], SCHEMA, stamp)


def feature_files(workspace: Workspace, features: Commit) -> list[Path]:
    """The files of one version of `application_features`."""
    files = live_files(workspace.table("application_features"), features.version)
    return [file["path"] for file in files if file["num_records"]]


def feature_batches(path: Path, *columns: str) -> Iterator[pa.Table]:
    """Some columns of a file, a bounded number of rows at a time."""
    with open_parquet(path) as file:
        yield from map(pa.table, file.iter_batches(BATCH_ROWS, columns=columns, use_threads=False))


def _score_file(table: Path, folder: Path, held_out: pa.Table, path: Path) -> list[AddAction]:
    predictor, parts = _predictor(folder), []
    for rows in feature_batches(path, "application_id", "key", *COLUMNS):
        fitted_on = held_out.take(pc.index_in(rows["key"], held_out["key"].combine_chunks()))
        sample = Sample.of(rows, predictor.about["embedding_width"])
        for name, scores in predictor.score_sample(sample).items():
            score = pc.coalesce(fitted_on[name], pa.array(scores.astype(np.float64)))
            parts.append(
                pa.table([rows["application_id"], pa.repeat(name, len(rows)), score], schema=SCHEMA)
            )
    return write_files(table, pa.concat_tables(parts), ["model"])


@lru_cache(maxsize=1)
def _predictor(folder: Path) -> Predictor:
    return Predictor(local_copy(folder))

"""The tables `comparables` and `candidates`, which executors compute from the catalogue."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import to_arrow_schema
from pyspark.sql.types import StructType

from patent_spark.answers.market import Market
from patent_spark.catalogue.contents import Contents, scores_part
from patent_spark.catalogue.reader import Catalogue
from patent_spark.platform.arrays import combine_chunks
from patent_spark.platform.console import step
from patent_spark.platform.provenance import Provenance
from patent_spark.platform.scratch import scratch_space
from patent_spark.platform.workspace import Workspace
from patent_spark.records.numbers import key_array
from patent_spark.records.schemas import ddl

PATENTS_PER_TASK = 5_000
KEY = {"patent_id": "string", "rank": "bigint"}
COLUMNS = {
    "comparables": {
        "comparable_id": "string",
        "title": "string",
        "similarity": "double",
        "counterparty": "string",
        "executed_on": "date",
        "record_id": "string",
    },
    "candidates": {
        "candidate": "string",
        "strength": "double",
        "licensed": "bigint",
        "bought": "bigint",
        "cited": "bigint",
        "example_act": "string",
        "example_id": "string",
        "example_executed_on": "date",
        "example_record_id": "string",
    },
}


def write_tables(workspace: Workspace, most: int | None, provenance: Provenance) -> None:
    """For the `most` patents with the highest scores, or for all. The API answers for any other."""
    contents, scores = Contents.latest(workspace), workspace.table("scores")
    assert contents
    best, count = scores.read(workspace.spark).select("patent_id", "p_3y"), scores.row_count()
    if most is not None and most < count:
        best, count = (
            best.orderBy(F.desc("p_3y"), F.col("patent_id").cast("long")).limit(most),
            most,
        )
    # One search gives the rows of both tables, so they come back together.
    both = {"source": "string"} | KEY | COLUMNS["comparables"] | COLUMNS["candidates"]
    schema: Any = StructType.fromDDL(ddl(both))
    catalogue = contents.folder(workspace), contents, scores_part(workspace)
    answer = partial(_answer, *catalogue, to_arrow_schema(schema))
    with step("Finding comparables and candidates"), scratch_space(workspace) as scratch:
        shares = best.repartition(count // PATENTS_PER_TASK + 1)
        rows = scratch.keep(shares.mapInArrow(answer, schema))
        for name, columns in COLUMNS.items():
            own = rows.where(F.col("source") == name).select(*KEY, *columns)
            workspace.table(name).overwrite(own, provenance)


def _answer(
    folder: Path,
    contents: Contents,
    part: str,
    schema: pa.Schema,
    patents: Iterator[pa.RecordBatch],
) -> Iterator[pa.RecordBatch]:
    market = Market(Catalogue(folder, contents), part)
    for batch in patents:
        for name, rows in market.answer(market.queries(key_array(batch["patent_id"]))).items():
            numbers = batch["patent_id"].take(combine_chunks(rows["query"]))
            known = {"source": pa.repeat(name, len(rows)), "patent_id": numbers}
            known |= {column: rows[column] for column in ("rank", *COLUMNS[name])}
            columns = [known.get(field.name, pa.nulls(len(rows), field.type)) for field in schema]
            yield from pa.table(columns, schema.names).cast(schema).to_batches()

"""The tables `comparables` and `candidates`, which executors compute from the catalogue."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import to_arrow_schema
from pyspark.sql.types import StructType

from patent_spark.answers.catalogue import SHELVES, Catalogue
from patent_spark.answers.market import CandidateFinder
from patent_spark.platform.files import local_copy
from patent_spark.platform.provenance import Provenance
from patent_spark.platform.scratch import scratch_space
from patent_spark.platform.workspace import Workspace
from patent_spark.records.numbers import patents_of_keys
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
# Most of a catalogue's bytes, which an executor need not fetch from S3.
NOT_NEEDED = (*SHELVES.keys() - {"vectors"}, "words.sqlite")


def write_tables(workspace: Workspace, catalogue: Path, count: int, provenance: Provenance) -> None:
    """For the `count` patents with the highest scores. The API answers for any other."""
    places = workspace.spark.range(count, numPartitions=count // PATENTS_PER_TASK + 1)
    # One search gives the rows of both tables, so they come back together.
    both = {"source": "string"} | KEY | COLUMNS["comparables"] | COLUMNS["candidates"]
    schema: Any = StructType.fromDDL(ddl(both))
    with scratch_space(workspace) as scratch:
        answer = partial(_answer, catalogue, to_arrow_schema(schema))
        rows = scratch.keep(places.mapInArrow(answer, schema))
        for name, columns in COLUMNS.items():
            own = rows.where(F.col("source") == name).select(*KEY, *columns)
            workspace.table(name).overwrite(own, provenance)


def _answer(
    folder: Path, schema: pa.Schema, places: Iterator[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    catalogue = Catalogue(local_copy(folder, leave_out=NOT_NEEDED), {}, shelves=["vectors"])
    market = CandidateFinder(catalogue)
    for batch in places:
        patents = catalogue.listing.best_first[batch["id"].to_numpy()]
        numbers = patents_of_keys(catalogue.register.keys[patents])[0]
        for name, rows in zip(COLUMNS, market.answer(market.queries(patents)), strict=True):
            known = {"source": pa.repeat(name, len(rows)), "patent_id": numbers.take(rows["query"])}
            known |= {column: rows[column] for column in ("rank", *COLUMNS[name])}
            columns = [known.get(field.name, pa.nulls(len(rows), field.type)) for field in schema]
            yield from pa.table(columns, schema.names).cast(schema).to_batches()

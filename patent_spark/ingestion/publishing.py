"""Brings the Delta tables up to date with the ledger, each in one commit by Spark.

Spark's tasks assemble the rows of the keys that need it: all of them at first, and a few for a
daily file. Those rows then replace the whole table, or only the rows of the same keys.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from patent_spark.ingestion import assembly
from patent_spark.ingestion.applications import applications, export_days
from patent_spark.ingestion.assembly import Context
from patent_spark.ingestion.conveyances import conveyances
from patent_spark.ingestion.ledger import Ledger, Published
from patent_spark.ingestion.merging import StagedRows
from patent_spark.ingestion.overrides import load_overrides
from patent_spark.ingestion.staged_rows import KeyRange, Origin, key_ranges, keys_of, origins
from patent_spark.platform.console import step
from patent_spark.platform.files import fingerprint
from patent_spark.platform.provenance import code_version
from patent_spark.platform.stages import ASSEMBLY
from patent_spark.platform.storage import spark_uri
from patent_spark.platform.tables import KEEP_EMPTY_COMMITS, Table, session_settings, stamped
from patent_spark.platform.workspace import Workspace
from patent_spark.records import kinds, schemas

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

# New staged rows beyond this share of all touch so many files that writing afresh is quicker.
MAX_MERGE_SHARE = 0.2
BATCH_ROWS = 16_384
LAYOUT = {
    "spark.sql.files.maxRecordsPerFile": "50000",  # updating one row rewrites its file
    # Rows are looked up by key alone, and neither statistics nor a dictionary helps prose.
    "spark.databricks.delta.properties.defaults.dataSkippingStatsColumns": "key",
    **{
        f"parquet.{feature}#{column}": "false"
        for feature in ("enable.dictionary", "column.statistics.enabled")
        for column in ("title", "abstract", "claims", "description", "cited.list.element")
    },
}


@dataclass(frozen=True)
class Target:
    """A table and how its rows follow from staged rows."""

    name: str
    layout: Mapping[str, str]
    assemble: Callable[[StagedRows, Context], pa.Table]
    always: bool = True  # written even when there is nothing to put in it


TARGETS = (
    Target("patents", schemas.PATENTS, assembly.patents),
    Target("conveyances", schemas.CONVEYANCES, conveyances),
    Target("publications", schemas.PUBLICATIONS, assembly.publications, always=False),
    Target("applications", schemas.APPLICATIONS, applications, always=False),
    Target("fee_events", schemas.FEE_EVENTS, assembly.fee_events, always=False),
    Target("own_groups", schemas.OWN_GROUPS, assembly.own_groups, always=False),
    Target("rejects", schemas.REJECTS, assembly.rejects),
)


def publish(workspace: Workspace, ledger: Ledger) -> list[str]:
    """Write the tables that are behind the ledger, and return their names."""
    context = context_of(workspace, ledger)
    written = []
    for target in TARGETS:
        table, runs = workspace.table(target.name), origins(ledger, target.name)
        commit = table.last_commit()
        if not (runs or commit or target.always):
            continue
        provenance = Published(
            recipe=_recipe(target, context, ledger),
            stage_version=ASSEMBLY.version,
            code=code_version(),
            ledger=ledger.identity,
            batch=ledger.batch,
        )
        before = Published.of(commit) if commit else Published()
        same_recipe = before.recipe == provenance.recipe
        new = [run for run in runs if not same_recipe or run.batch > before.batch]
        if same_recipe and not new:
            continue
        is_small = same_recipe and _rows(new) <= MAX_MERGE_SHARE * _rows(runs)
        keys, spark = keys_of(new) if is_small else None, workspace.spark
        with step(f"Writing {target.name}"), session_settings(spark, LAYOUT):
            rows = _assembled(spark, target, key_ranges(runs, keys), context)
            if keys is None:
                table.overwrite(rows, provenance)
            else:
                _replace_keys(table, rows, keys, provenance)
        written.append(target.name)
    return written


def context_of(workspace: Workspace, ledger: Ledger) -> Context:
    """What assembly needs to know of the workspace as a whole."""
    parts = {origin.run.part for origin in origins(ledger, "patents")}
    names, dockets = (
        [origin.path for origin in origins(ledger, part)] for part in ("assignee_names", "dockets")
    )
    overrides = load_overrides(workspace)
    return Context(
        "patents.citation_count" in parts, names, dockets, overrides, export_days(ledger)
    )


def _recipe(target: Target, context: Context, ledger: Ledger) -> str:
    """Changes when rows may change although no new staged row has their key."""
    own = {
        "patents": [context.has_citation_table, [path.name for path in context.assignee_names]],
        "conveyances": [
            kinds.RULES,
            kinds.FEDERAL_AGENCY,
            kinds.COMPANY,
            context.kind_overrides,
            [path.name for path in context.dockets],
        ],
    }
    common = [ASSEMBLY.version, target.layout, ledger.identity, ledger.last_removal]
    return fingerprint(common, own.get(target.name))


def _rows(runs: list[Origin]) -> int:
    return sum(origin.run.rows for origin in runs)


def _assembled(
    spark: SparkSession, target: Target, ranges: list[KeyRange], context: Context
) -> DataFrame:
    """One task a range. The staged rows are already sorted, so nothing is shuffled."""
    shared = spark.sparkContext.broadcast(ranges)

    def assemble(numbers: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in numbers:
            for number in batch["id"].to_pylist():
                rows = target.assemble(shared.value[number].load(), context)
                yield from rows.to_batches(BATCH_ROWS)

    tasks = spark.range(len(ranges), numPartitions=max(len(ranges), 1))
    return tasks.mapInArrow(assemble, schemas.ddl(dict(target.layout)))


def _replace_keys(table: Table, rows: DataFrame, keys: np.ndarray, provenance: Published) -> None:
    """Delete every row of `keys` and insert `rows`, rewriting only the files that held one."""
    from delta.tables import DeltaTable
    from pyspark.sql import functions as sql

    spark = rows.sparkSession
    stale = spark.createDataFrame(pa.table({"stale_key": keys}))
    changes = rows.unionByName(stale, allowMissingColumns=True).alias("change")
    # The bounds let Delta skip files by their statistics.
    within = sql.col("held.key").between(int(keys[0]), int(keys[-1]))
    matches = within & (sql.col("held.key") == sql.col("change.stale_key"))
    merge = DeltaTable.forPath(spark, spark_uri(table.path)).alias("held").merge(changes, matches)
    values: dict[str, Any] = {name: sql.col(f"change.{name}") for name in rows.columns}
    merge = merge.whenMatchedDelete()
    with stamped(spark, provenance), session_settings(spark, KEEP_EMPTY_COMMITS):
        merge.whenNotMatchedInsert(sql.col("change.stale_key").isNull(), values).execute()

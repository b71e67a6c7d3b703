"""The part that all events share: patents, their numbers and records, and the parties."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import reduce

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from patent_spark.catalogue.columns import CONVEYANCE, FACE
from patent_spark.catalogue.inputs import Inputs
from patent_spark.catalogue.parties import all_parties, successors
from patent_spark.catalogue.patents import citers, subclass_and_owner
from patent_spark.catalogue.search_terms import term_rows
from patent_spark.catalogue.writer import PartWriter, keyed
from patent_spark.licensing.history.store import History
from patent_spark.licensing.labels.events import keys_by_number
from patent_spark.platform.arrays import positions_in
from patent_spark.platform.console import step
from patent_spark.platform.files import local_copy
from patent_spark.records.schemas import NUMBERS


def write_records(inputs: Inputs, part: PartWriter) -> None:
    """Writes `patents`, `title_terms`, `conveyances`, `numbers`, `parties` and `party_terms`."""
    with step("Cataloguing patents, records and parties"), ThreadPoolExecutor(1) as pool:
        copying = pool.submit(_copy_patents, inputs, part)  # the driver would only wait for Spark
        numbers = inputs.scratch.stream(_other_numbers(inputs.read("patents")))
        part.add("numbers", numbers, index=None, order_by="key")
        _write_parties(inputs, part)
        part.add("conveyances", keyed(_conveyances(inputs)))
        copying.result()


def _copy_patents(inputs: Inputs, part: PartWriter) -> None:
    history = History.load(local_copy(inputs.history))

    def described(rows: pa.Table) -> pa.Table:
        derived = subclass_and_owner(rows, history) | {"citers": citers(rows, history)}
        return pa.table({name: rows[name] for name in rows.column_names} | derived)

    faces = inputs.stream("patents", ["key", "title", "grant_date", *FACE])
    part.add("patents", map(described, faces))
    terms = (term_rows(rows, "title") for rows in inputs.stream("patents", ["key", "title"]))
    part.add("title_terms", terms, index=None, order_by="term, key")


def _other_numbers(patents: DataFrame) -> DataFrame:
    """Application and publication numbers as `key`s. They differ in length, so none clash."""
    numbered = (
        keys_by_number(patents, name).select(F.col(name).cast("long"), "key")
        for name in NUMBERS[1:]
    )
    return reduce(DataFrame.union, numbered).toDF("key", "patent")


def _write_parties(inputs: Inputs, part: PartWriter) -> None:
    held = inputs.listing.groupBy(F.col("owner").alias("key")).agg(F.count("*").alias("patents"))
    named = all_parties(inputs.read("patents"), inputs.read("conveyances"))
    parties = inputs.scratch.keep(named.join(held, "key", "left").fillna(0, "patents"))
    keys = np.sort(parties.select("key").toArrow()["key"].to_numpy())
    today = keys[successors(keys, local_copy(inputs.history))]
    rows = (
        batch.append_column("successor", [today[positions_in(keys, batch["key"].to_numpy())]])
        for batch in inputs.scratch.stream(parties)
    )
    part.add("parties", rows, index=None, order_by="key")
    owners = inputs.scratch.stream(parties.where(F.col("patents") > 0).select("key", "name"))
    terms = (term_rows(batch, "name") for batch in owners)
    part.add("party_terms", terms, index=None, order_by="term, key")


def _conveyances(inputs: Inputs) -> Iterator[pa.Table]:
    """Each row under its own `patent_id`, or under the one that `events` found for it."""
    found = inputs.read("events").where("matched_by != 'patent_id'")
    found = found.select("record_id", "patent_id")
    records = inputs.read("conveyances").select(*CONVEYANCE)
    wanted = records.join(F.broadcast(found.select("record_id")), "record_id", "left_semi")
    joined = wanted.dropDuplicates(["record_id"]).join(found, "record_id", "inner")
    yield from inputs.scratch.stream(joined.select("patent_id", *CONVEYANCE))
    yield from inputs.stream("conveyances", ["patent_id", *CONVEYANCE])

"""The part that all events share: patents, their numbers and records, and the parties."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import reduce

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from patent_spark.catalogue.columns import CONVEYANCE, FACE
from patent_spark.catalogue.inputs import Inputs
from patent_spark.catalogue.patents import citers
from patent_spark.catalogue.search_terms import term_rows
from patent_spark.catalogue.writer import PartWriter, keyed
from patent_spark.licensing.history.store import History
from patent_spark.licensing.ownership.joining import keys_by_number, reissues
from patent_spark.platform.console import step
from patent_spark.platform.files import local_copy
from patent_spark.records.schemas import NUMBERS

# The kinds that `events` has and `conveyances` cannot tell. Any other assignment is the inventors'.
REFINED_KINDS = ("sale", "group_transfer", "self_transfer", "receiver_transfer", "group_license")


def write_records(inputs: Inputs, part: PartWriter) -> None:
    """Writes `patents`, `conveyances` and `parties`, and the tables that lead to them."""
    with step("Cataloguing patents, records and parties"), ThreadPoolExecutor(1) as pool:
        copying = pool.submit(_copy_patents, inputs, part)  # the driver would only wait for Spark
        numbers = inputs.scratch.stream(_other_numbers(inputs.read("patents")))
        part.add("numbers", numbers, index=None, order_by="key")
        _write_parties(inputs, part)
        part.add("conveyances", keyed(_conveyances(inputs)))
        transfers = inputs.read("events").where(F.col("kind").isin(*REFINED_KINDS))
        kinds = transfers.select("patent_id", "record_id", "kind")
        part.add("kinds", keyed(inputs.scratch.stream(kinds)))
        copying.result()


def _copy_patents(inputs: Inputs, part: PartWriter) -> None:
    history = History.load(local_copy(inputs.history))

    def described(rows: pa.Table) -> pa.Table:
        return rows.append_column("citers", citers(rows, history))

    faces = inputs.stream("patents", ["key", "title", "grant_date", *FACE])
    part.add("patents", map(described, faces))
    terms = (term_rows(rows, "title") for rows in inputs.stream("patents", ["key", "title"]))
    part.add("title_terms", terms, index=None, order_by="term, key")


def _other_numbers(patents: DataFrame) -> DataFrame:
    """The numbers of applications, publications and reissues. They differ in length."""
    numbered = (
        keys_by_number(patents, name).select(F.col(name).cast("long"), "key")
        for name in NUMBERS[1:]
    )
    originals = reissues(patents).select("key", "original_key")
    return reduce(DataFrame.union, numbered, originals).toDF("key", "patent")


def _write_parties(inputs: Inputs, part: PartWriter) -> None:
    """A row for each key of a name. Only a party's own key counts its `patents`."""
    held = inputs.listing.select(F.explode("owners").alias("key")).groupBy("key").count()
    names = inputs.read("parties").select(
        *("key", "party_key", "may_license"),
        F.col("spelling").alias("name"),
        F.xxhash64("group").alias("group_key"),
        F.when(F.col("brand") != "", F.xxhash64("brand")).alias("brand_key"),
    )
    counted = names.distinct().join(held, "key", "left").fillna(0, "count")
    rows = list(inputs.scratch.stream(counted.withColumnRenamed("count", "patents")))
    part.add("parties", rows, index=None, order_by="key")
    spellings = (
        batch.select(["party_key", "name"]).rename_columns(["key", "name"]) for batch in rows
    )
    terms = (term_rows(batch, "name") for batch in spellings)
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

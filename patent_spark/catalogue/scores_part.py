"""One event's part: every patent's score or the reason for none, and the deals to compare with."""

from concurrent.futures import ThreadPoolExecutor

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from patent_spark.catalogue.columns import FEATURISER_FILE, LEGAL_STATUS, Verdict
from patent_spark.catalogue.deals import all_deals, indexed_patents
from patent_spark.catalogue.indexes import write_indexes
from patent_spark.catalogue.inputs import Inputs
from patent_spark.catalogue.writer import PartWriter, keyed
from patent_spark.licensing.features.featuriser import Featuriser
from patent_spark.licensing.horizons import PROBABILITY_COLUMNS
from patent_spark.licensing.labels.events import with_is_event
from patent_spark.platform.console import step
from patent_spark.settings.sections import LabelSettings


def write_scores(
    inputs: Inputs, featuriser: Featuriser, label: LabelSettings, as_of: str, part: PartWriter
) -> None:
    """The tables `ranking`, `deals`, `reasons` and `vectors`, and the indexes of neighbours."""

    def copy_columns() -> None:
        part.add("reasons", keyed(inputs.stream("scores", ["patent_id", "reasons"])))
        part.add("vectors", keyed(inputs.stream("features", ["patent_id", "text"])))

    scratch = inputs.scratch
    featuriser.save(part.folder / FEATURISER_FILE)
    with step("Cataloguing scores, deals and neighbours"), ThreadPoolExecutor(1) as pool:
        copying = pool.submit(copy_columns)  # the driver would only wait for Spark
        marked = with_is_event(inputs.read("events"), inputs.read("patents"), label)
        deals = scratch.keep(all_deals(marked, inputs.read("conveyances"), as_of))
        write_indexes(inputs, indexed_patents(deals), featuriser, part.folder)
        copying.result()
        part.add(
            "deals", keyed(scratch.stream(deals)), order_by="key, executed_on, record_id, party"
        )
        ranking = _ranking(inputs.listing, inputs.read("scores"), deals, label)
        part.add("ranking", keyed(scratch.stream(ranking)), order_by="p_3y DESC NULLS LAST, key")
        filters = ", ".join(["key", "grant_date", "subclass", *PROBABILITY_COLUMNS, "percentile"])
        part.add_sorted_copy("ranking", filters, by="subclass")
        part.add_sorted_copy("ranking", f"{filters}, unnest(owners) AS owner", by="owner")


def _ranking(
    listing: DataFrame, scores: DataFrame, deals: DataFrame, label: LabelSettings
) -> DataFrame:
    """A row for every patent, scored or not."""
    figures = [*PROBABILITY_COLUMNS, "percentile"]
    had_event = deals.where("is_event").select("patent_id", "is_event").distinct()
    rows = listing.join(
        scores.select("patent_id", *figures).hint("shuffle_hash"), "patent_id", "left"
    ).join(had_event, "patent_id", "left")
    verdict = (
        F.when(F.col("p_3y").isNotNull(), Verdict.SCORED.value)
        .when(F.col("status") == "lapsed", Verdict.LAPSED.value)
        .when(F.col("status") == "expired", Verdict.EXPIRED.value)
        .when(F.col("patent_type") != "utility", Verdict.NOT_UTILITY.value)
        .when(F.col("is_event"), Verdict.HAD_EVENT.value)
        .when(F.lit(label.own_patents_only) & F.col("is_own").isNull(), Verdict.NOT_OWN.value)
        .otherwise(Verdict.NOT_YET_SCORED.value)  # newer than the scores that `rollback` restored
    )
    described = ("grant_date", "subclass", "owners", *LEGAL_STATUS)
    return rows.select("patent_id", *described, *figures, verdict.cast("byte").alias("verdict"))

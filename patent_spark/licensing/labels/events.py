"""Joins conveyances to patents."""

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

NUMBERS = ("patent_id", "application_id", "publication_id")  # in order of trust

# The records write a person as "SURNAME, GIVEN NAMES", and many firms as "NAME, INC.".
ORGANISATION = (
    r"(?i)\b(INC|INCORPORATED|CORP|CORPORATION|COMPANY|CO|LLC|L\.L\.C|LTD|LIMITED|L\.?P|LLP|PLC"
    r"|GMBH|AG|KG|S\.?A\.?S|S\.A|S\.L|S\.?P\.?A|S\.?R\.?L|B\.?V|N\.?V|N\.A|AB|KAISHA|UNIVERSITY"
    r"|INSTITUTE|FOUNDATION|COLLEGE|REGENTS|TRUSTEES?|TRUST|BANK|HOLDINGS|PARTNERSHIP|THE)\b"
)


def patent_events(patents: DataFrame, conveyances: DataFrame) -> DataFrame:
    """One row for each conveyance row that names a known patent, by any of its three numbers."""
    rows = conveyances.select(
        *NUMBERS,
        "record_id",
        "kind",
        "executed_on",
        "recorded_on",
        F.coalesce(F.lower("convey_text").contains("license"), F.lit(False)).alias(
            "mentions_license"
        ),
        _from_people().alias("from_people"),
        F.lit(None).cast("struct<patent_id:string,grant_date:date,by:string>").alias("patent"),
    )
    for number in NUMBERS:
        rows = _match(rows, patents, number)
    return rows.where(F.col("patent").isNotNull()).select(
        "patent.patent_id",
        "patent.grant_date",
        "record_id",
        _refined_kind().alias("kind"),
        "mentions_license",
        "executed_on",
        "recorded_on",
        F.col("patent.by").alias("matched_by"),
    )


def _match(rows: DataFrame, patents: DataFrame, number: str) -> DataFrame:
    """Fill in `patent` where it is still null and `number` names exactly one patent."""
    found = F.struct("patent_id", "grant_date", F.lit(number).alias("by")).alias("found")
    index = patents.where(F.col(number).isNotNull()).select(F.col(number).alias("key"), found)
    if number != "patent_id":
        holders = F.count("*").over(Window.partitionBy("key"))
        index = index.withColumn("holders", holders).where("holders = 1").drop("holders")
    # Rows with nothing to look up get a key that matches nothing: nulls would all go to one task.
    wanted = F.when(F.col("patent").isNull(), F.col(number))
    keyed = rows.withColumn("key", F.coalesce(wanted, F.concat(F.lit("#"), "record_id")))
    joined = keyed.drop(number).join(index, "key", "left")
    return joined.withColumn("patent", F.coalesce("patent", "found")).drop("key", "found")


def _from_people() -> Column:
    names = F.coalesce("assignors", F.array().cast("array<string>"))
    some_person = F.exists(names, lambda name: name.contains(",")) | (F.size(names) == 0)
    return some_person & ~F.array_join(names, " | ").rlike(ORGANISATION)


def _refined_kind() -> Column:
    """Tells the inventors' assignment to their employer from a sale.

    It looks only at records that were recorded earlier, so no later record changes the answer.
    """
    is_assignment = F.col("kind") == "assignment"
    first_recorded = F.min(F.when(is_assignment, F.col("recorded_on"))).over(
        Window.partitionBy("patent.patent_id")
    )
    initial = (F.col("executed_on") <= F.col("patent.grant_date")) | (
        F.col("recorded_on") == first_recorded
    )
    return (
        F.when(~is_assignment, F.col("kind"))
        .when(F.col("from_people") & initial, "employer_assignment")
        .otherwise("sale")
    )

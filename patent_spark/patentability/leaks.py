"""Finds the columns whose being filled gives the outcome away, so that no model is shown them."""

import math
from collections.abc import Collection

import pyarrow as pa

from patent_spark.platform.tables import Table
from patent_spark.records.applications import MODEL_FIELDS

# Both must be passed: a gap in the share that is filled, and standard errors beyond chance.
MAX_GAP, MAX_ERRORS = 0.1, 4.0


def telling_fields(applications: Table, version: int) -> list[str]:
    """Those filled far more often for one outcome than the other, as a firm known from grants."""
    shares = ", ".join(
        f"avg(CASE WHEN array_has(fields, '{name}') THEN 1.0 ELSE 0.0 END) AS {name}"
        for name in MODEL_FIELDS
    )
    sql = f"SELECT count(*) AS n, {shares} FROM t WHERE label IS NOT NULL GROUP BY label"
    groups = applications.query(sql, version).to_pylist()
    if len(groups) < 2:
        return []
    one, other = groups

    def tells(name: str) -> bool:
        pooled = (one[name] * one["n"] + other[name] * other["n"]) / (one["n"] + other["n"])
        error = math.sqrt(max(pooled * (1 - pooled), 0) * (1 / one["n"] + 1 / other["n"]))
        return bool(abs(one[name] - other[name]) > max(MAX_GAP, MAX_ERRORS * error))

    return list(filter(tells, MODEL_FIELDS))


def as_seen_by_models(applications: pa.Table, withheld: Collection[str]) -> pa.Table:
    """With nulls in the `withheld` columns."""
    for name in withheld:
        place = applications.column_names.index(name)
        blank = pa.nulls(len(applications), applications[name].type)
        applications = applications.set_column(place, name, blank)
    return applications

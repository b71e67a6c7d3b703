"""How many rows a table has on each date."""

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

DayCounts = tuple[np.ndarray, np.ndarray]  # ascending datetime64[D] days, and the rows on each


def count_by_day(rows: DataFrame, column: str, distinct: str | None = None) -> DayCounts | None:
    """The rows on each date of `column`, if there are any; or about how many `distinct` values."""
    count = {distinct: "approx_count_distinct"} if distinct else {"*": "count"}
    days, counts = rows.groupBy(column).agg(count).toArrow().sort_by(column).columns
    return (np.asarray(days, "datetime64[D]"), counts.to_numpy()) if len(days) else None

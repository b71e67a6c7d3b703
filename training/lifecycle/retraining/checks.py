"""Signs that the data is broken, looked for before any training."""

import math
from collections.abc import Iterator, Mapping
from datetime import date, timedelta

from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from scipy.stats import poisson

from patent_spark.licensing.horizons import YEAR_DAYS
from patent_spark.licensing.labels.events import with_is_event
from patent_spark.platform.workspace import Workspace
from patent_spark.settings import Settings
from patent_spark.settings.sections import RetrainSettings
from training.lifecycle.retraining.memory import Processed

YEAR = timedelta(YEAR_DAYS)
REFERENCE_YEARS = 3
MIN_WINDOW = timedelta(90)
CHANCE = 1e-4  # a shortfall that luck would give more often than this is no finding
OPTIONAL_COLUMNS = ("filing_date", "abstract", "cpc", "assignees", "claim_count")


def data_problems(
    workspace: Workspace, settings: Settings, data_end: date, accepted: Processed
) -> list[str]:
    """One sentence a problem. `accepted` describes the data that was last accepted."""
    since = min(accepted.data_end or data_end - YEAR, data_end - MIN_WINDOW)
    patents, events = (
        workspace.table(name).read(workspace.spark) for name in ("patents", "events")
    )
    return [
        *_lost_rows(workspace, accepted.rows, settings.retrain),
        *_stopped_sources(patents, data_end, since, accepted, settings.retrain),
        *_collapsed_events(
            with_is_event(events, patents, settings.label), settings, data_end, since
        ),
    ]


def _lost_rows(
    workspace: Workspace, before: Mapping[str, int], limits: RetrainSettings
) -> Iterator[str]:
    for name, had in before.items():
        has = workspace.table(name).row_count()
        if has < had * (1 - limits.max_rows_lost):
            yield f"{name} fell from {had:,} rows to {has:,}."


def _stopped_sources(
    patents: DataFrame, data_end: date, since: date, accepted: Processed, limits: RetrainSettings
) -> Iterator[str]:
    granted = F.col("grant_date")
    last_grant = patents.agg(F.max(granted)).collect()[0][0]
    # The USPTO's files end months apart. That is a fault only if they used to keep in step.
    last = accepted.last_grant or accepted.data_end
    lag_before = abs((last - accepted.data_end).days) if last and accepted.data_end else math.inf
    if lag_before <= limits.max_source_lag_days < abs((last_grant - data_end).days):
        stopped = "patents" if last_grant < data_end else "conveyances"
        yield f"The {stopped} have stopped: grants run to {last_grant}, records to {data_end}."
    is_compared = (F.col("patent_type") == "utility") & (granted > since - REFERENCE_YEARS * YEAR)
    by_period = patents.where(is_compared).groupBy((granted > since).alias("is_recent"))
    filled = (F.count(column).alias(column) for column in OPTIONAL_COLUMNS)
    periods = sorted(by_period.agg(F.count("*").alias("total"), *filled).collect())
    if len(periods) == 2:
        earlier, recent = periods
        for column in OPTIONAL_COLUMNS:
            expected = earlier[column] / earlier["total"] * recent["total"]
            if _falls_short(recent[column], expected, limits):
                yield (
                    f"Only {recent[column]:,} of the {recent['total']:,} patents granted after "
                    f"{since} have {column}; about {expected:,.0f} were expected."
                )


def _collapsed_events(
    marked: DataFrame, settings: Settings, data_end: date, since: date
) -> Iterator[str]:
    """Records are counted, not patents: one large deal must not set the standard."""
    by_day = marked.where("is_event").groupBy("recorded_on")
    counts = by_day.agg(F.count_distinct("record_id")).collect()

    def records(after: date, until: date) -> int:
        return sum(count for day, count in counts if after < day <= until)

    daily = records(since - REFERENCE_YEARS * YEAR, since) / (REFERENCE_YEARS * YEAR_DAYS)
    # Year by year, so that a good delivery cannot cover for a bad one before it.
    while since < data_end:
        until = min(since + YEAR, data_end)
        seen, expected = records(since, until), daily * (until - since).days
        if _falls_short(seen, expected, settings.retrain):
            yield (
                f"Only {seen:,} records of {settings.label.event} were recorded after {since} and "
                f"up to {until}; about {expected:,.0f} were expected."
            )
        since = until


def _falls_short(seen: int, expected: float, limits: RetrainSettings) -> bool:
    return seen < limits.min_recent_share * expected and poisson.cdf(seen, expected) < CHANCE

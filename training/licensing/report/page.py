"""Fills the report's template."""

from collections.abc import Mapping
from typing import Any

import matplotlib
import numpy as np
from pyspark.sql import functions as F

from patent_spark.licensing import findings
from patent_spark.licensing.horizons import YEAR_DAYS
from patent_spark.licensing.labels.definitions import EVENT_WORDS
from patent_spark.licensing.labels.funnel import funnel_rows, split_rows
from patent_spark.licensing.study import Study
from patent_spark.platform.workspace import Workspace
from training.licensing.evaluation import PERCENTS
from training.licensing.report import plots
from training.licensing.training_stage import training_summary
from training.plots import STYLE, as_svg, templates

LICENCE_KINDS = {
    "commercial_license": "Commercial licence",
    "government_license": "Government licence",
    "license_termination": "Termination of a licence",
}


def render_report(workspace: Workspace, study: Study, metrics: Mapping[str, Any]) -> str:
    """The whole page. It loads nothing from anywhere."""
    rows = workspace.table("survival").query(
        "SELECT date_part('year', grant_date), final_event, final_days, split FROM t"
    )
    years, event, days = (column.to_numpy() for column in rows.columns[:3])
    splits = rows["split"].dictionary_encode().to_pandas().array
    horizons = [name for name, about in metrics["horizons"].items() if about["events"]]
    history = [
        e for m in study.models for e in training_summary(workspace, study.provenance, m)["history"]
    ]
    with matplotlib.rc_context(STYLE):
        figures = {
            "years": plots.by_year(years, event),
            "timing": plots.timing(event, days, splits, metrics["origin"]),
        }
        if history:
            figures["learning"] = plots.learning_curves(history)
        if horizons:
            figures["recall"] = plots.recall_curves(metrics, horizons)
            figures["calibration"] = plots.calibration(metrics, horizons)
        svg = {name: as_svg(figure) for name, figure in figures.items()}
    return (
        templates(str(__package__))
        .get_template("report.html")
        .render(
            m=metrics,
            words=findings,
            event=EVENT_WORDS[metrics["event"]],
            horizon=findings.headline_horizon(metrics) or "3y",
            percents=PERCENTS,
            funnel=funnel_rows(study.provenance.labels),
            splits=split_rows(study.provenance),
            quartiles=np.quantile(days[event], [0.25, 0.5, 0.75]) / YEAR_DAYS,
            licence_kinds=_licence_kinds(workspace),
            settings=study.provenance.settings,
            svg=svg,
        )
    )


def _licence_kinds(workspace: Workspace) -> list[tuple[str, int, float]]:
    """What the records that are licences, or mention one, turn out to be: patents and share."""
    events = workspace.table("events").read(workspace.spark)
    is_licence = F.col("kind").isin(*LICENCE_KINDS)
    kind = F.when(is_licence, F.col("kind")).otherwise("other")
    by_kind = events.where(is_licence | F.col("mentions_license")).groupBy(kind)
    counts: dict[str, int] = dict(by_kind.agg(F.count_distinct("patent_id")).collect())
    names = LICENCE_KINDS | {"other": "Only mentions a licence"}
    total = max(sum(counts.values()), 1)
    return [
        (name, counts.get(kind, 0), counts.get(kind, 0) / total) for kind, name in names.items()
    ]

"""The report's plots."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from patent_spark.patentability.names import WINDOW_MONTHS, WINDOWS
from training.patentability.baseline import BASELINE
from training.patentability.folds import SCHEMES
from training.plots import COLOURS, GREY, as_percent, legend_below, side_by_side


def roc_and_calibration(metrics: Mapping[str, Any]) -> Figure:
    """Both by the scheme that the conclusion rests on."""
    figure, (roc, calibration) = side_by_side(2)
    figure.set_figheight(4.2)
    scheme = metrics["headline_scheme"]
    for name, rates in metrics["roc"].items():
        style: dict[str, Any] = {"color": GREY, "linestyle": "--"} if name == BASELINE else {}
        roc.plot(np.linspace(0, 1, len(rates)), rates, label=name, linewidth=1.2, **style)
        bins = metrics["models"].get(name, metrics["baseline"])[scheme]["calibration"]
        points = ([own[key] for own in bins] for key in ("predicted", "observed"))
        calibration.plot(*points, marker="o", markersize=3, linewidth=1.2, **style)
    roc.set(title=f"ROC: {SCHEMES[scheme].lower()}", xlim=(0, 1), ylim=(0, 1))
    roc.set(xlabel="Rejected ones above the threshold", ylabel="Granted ones above it")
    ends = (*calibration.get_xlim(), *calibration.get_ylim())
    span = (max(min(ends), 0), min(max(ends), 1))
    calibration.set(title="Calibration, by fifths", xlabel="Mean score", ylabel="Share granted")
    calibration.set(xlim=span, ylim=span)
    for axes in (roc, calibration):
        axes.axline((0, 0), slope=1, color=GREY, linestyle=":", linewidth=0.8)
        as_percent(axes.xaxis)
        as_percent(axes.yaxis)
    legend_below(figure, roc)
    return figure


def word_ages(granted: np.ndarray, rejected: np.ndarray) -> Figure:
    """The mean histograms, as the share of an application's words in each window."""
    figure, (axes,) = side_by_side(1)
    months, width = np.arange(WINDOWS) * WINDOW_MONTHS, 0.42 * WINDOW_MONTHS
    for place, (name, values) in enumerate((("Granted", granted), ("Rejected", rejected))):
        shares = values * WINDOW_MONTHS
        axes.bar(
            months + place * width, shares, width, align="edge", label=name, color=COLOURS[place]
        )
    axes.set(xlabel="Months since the word first appeared", ylabel="Share of the words")
    axes.set_xticks(months[::2], [*map(str, months[::2])])
    as_percent(axes.yaxis)
    axes.legend()
    return figure

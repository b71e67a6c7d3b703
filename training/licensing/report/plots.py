"""The report's plots, as SVG text."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from patent_spark.licensing.findings import YEARS, title
from patent_spark.licensing.horizons import YEAR_DAYS
from training.licensing.evaluation import PERCENTS
from training.metrics.censored import kaplan_meier
from training.plots import COLOURS, GREY, as_percent, legend_below, side_by_side


def by_year(years: np.ndarray, event: np.ndarray) -> Figure:
    """Patents granted, and the share of them with the event, by grant year."""
    figure, (volume, ratio) = side_by_side(2)
    labels, index, counts = np.unique(years, return_inverse=True, return_counts=True)
    volume.bar(labels, counts)
    volume.set(title="Patents at risk", xlabel="Grant year")
    volume.yaxis.set_major_formatter("{x:,.0f}")
    ratio.plot(labels, np.bincount(index, event) / counts, marker="o")
    ratio.set(title="Share with the event so far", xlabel="Grant year", ylim=(0, None))
    as_percent(ratio.yaxis)
    for axes in (volume, ratio):
        axes.xaxis.set_major_locator(MaxNLocator(7, integer=True))
    return figure


def timing(event: np.ndarray, days: np.ndarray, split: pd.Categorical, origin: str) -> Figure:
    """When the events fell, and the Kaplan-Meier share with the event in each split."""
    figure, (histogram, curves) = side_by_side(2)
    histogram.hist(
        days[event] / YEAR_DAYS, bins=np.arange(0, days.max() / YEAR_DAYS + 1, 0.5).tolist()
    )
    histogram.set(title="Time to the event", xlabel=f"Years from {origin}", ylabel="Patents")
    histogram.yaxis.set_major_locator(MaxNLocator(integer=True))
    for name in ("train", "validation", "test"):
        rows = split == name
        last = int(np.quantile(days[rows], 0.98))  # beyond it, too few patents to be steady
        share = 1 - kaplan_meier(event[rows], days[rows], last)
        shown = np.linspace(0, last, 300).astype(int)
        curves.step(shown / YEAR_DAYS, share[shown], where="post", label=name)
    curves.set(title="Share with the event (Kaplan-Meier)", xlabel=f"Years from {origin}")
    as_percent(curves.yaxis)
    curves.legend()
    return figure


def recall_curves(metrics: Mapping[str, Any], horizons: Sequence[str]) -> Figure:
    """Recall against K, with the chosen model's two intervals as bands."""
    figure, panels = side_by_side(len(horizons), sharey=True)
    for axes, horizon in zip(panels, horizons, strict=True):

        def line(
            figures: Mapping[str, Any], suffix: str = "", horizon: str = horizon
        ) -> np.ndarray:
            return np.array([figures[f"recall_at_{k}_{horizon}{suffix}"] for k in PERCENTS], float)

        for name, figures in metrics["models"].items():
            (drawn,) = axes.plot(
                PERCENTS, line(figures), marker="o", markersize=3, label=title(name)
            )
            for kind in ("", "_owner") if name == metrics["best_model"] else ():
                band = (line(figures, f"{kind}_low"), line(figures, f"{kind}_high"))
                axes.fill_between(PERCENTS, *band, color=drawn.get_color(), alpha=0.13, linewidth=0)
        for (name, figures), dashes in zip(metrics["baselines"].items(), (":", "--"), strict=True):
            axes.plot(PERCENTS, line(figures), dashes, color=GREY, label=title(name))
        axes.set(title=f"Within {YEARS[horizon]}", xlabel="Top K% reviewed", xticks=PERCENTS)
        as_percent(axes.yaxis)
    panels[0].set(ylabel="Events found", ylim=(0, None))
    legend_below(figure, panels[0])
    return figure


def calibration(metrics: Mapping[str, Any], horizons: Sequence[str]) -> Figure:
    """Predicted against observed shares, by decile."""
    figure, panels = side_by_side(len(horizons))
    for axes, horizon in zip(panels, horizons, strict=True):
        for name, deciles in metrics["calibration"].items():
            points = ([d[key] for d in deciles[horizon]] for key in ("predicted", "observed"))
            axes.plot(*points, marker="o", markersize=3, label=title(name))
        top = max(axes.get_xlim()[1], axes.get_ylim()[1])
        axes.axline((0, 0), slope=1, color=GREY, linestyle=":")
        axes.set(title=f"Within {YEARS[horizon]}", xlabel="Predicted", xlim=(0, top), ylim=(0, top))
        for axis in (axes.xaxis, axes.yaxis):
            as_percent(axis)
            axis.set_major_locator(MaxNLocator(4))
    panels[0].set(ylabel="Observed")
    legend_below(figure, panels[0])
    return figure


def learning_curves(history: Sequence[Mapping[str, Any]]) -> Figure:
    """The losses of each part that was fitted."""
    parts = defaultdict(list)
    for entry in history:
        parts[entry["part"]].append(entry)
    rows = -(-len(parts) // 4)
    figure = Figure(figsize=(9, 2.1 * rows + 0.3), layout="constrained")
    lines = {}
    for place, (part, entries) in enumerate(parts.items(), start=1):
        axes = figure.add_subplot(rows, 4, place)
        for key, colour in zip(("train_loss", "validation_loss"), COLOURS, strict=False):
            if key in entries[0]:
                losses = np.array([entry[key] for entry in entries])
                steps = [entry["step"] for entry in entries]
                (lines[key.replace("_", " ")],) = axes.plot(
                    steps, losses - losses[0], ".-", color=colour
                )
        axes.set(title=part, xlabel=_step_word(part))
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    figure.legend(lines.values(), lines.keys(), loc="outside lower center", ncols=2)
    return figure


def _step_word(part: str) -> str:
    if part == "boosted":
        return "Trees"
    return "Step" if part == "cox" or part.endswith("search") else "Epoch"

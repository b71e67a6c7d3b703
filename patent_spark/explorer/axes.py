"""Axes for the charts. Positions are percentages, so a chart fits any width at one size of type."""

import math
from dataclasses import dataclass

from patent_spark.answers.histograms import round_step


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    ticks: list[tuple[float, str]]
    logarithmic: bool = False

    def x(self, value: float) -> str:
        return f"{self._share(value):.2%}"

    def y(self, value: float) -> str:
        return f"{1 - self._share(value):.2%}"

    def _share(self, value: float) -> float:
        value = min(max(value, self.low), self.high)
        if self.logarithmic:
            return math.log(value / self.low) / math.log(self.high / self.low)
        return (value - self.low) / (self.high - self.low)


def shares(high: float, low: float = 0, parts: int = 5) -> Axis:
    """From a round percentage below `low` to one above `high`."""
    step = round_step(max(high - low, 1e-6) / parts)
    first = math.floor(low / step + 1e-9)
    last = max(math.ceil(high / step - 1e-9), first + 1)
    ticks = [(count * step, _percent(count * step)) for count in range(first, last + 1)]
    return Axis(first * step, last * step, ticks)


def between(low: float, high: float, as_percent: bool = False, parts: int = 6) -> Axis:
    """From exactly `low` to `high`, with round ticks."""
    step = round_step((high - low) / parts)
    step, label = (step, _percent) if as_percent else (max(step, 1), _short)
    counts = range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
    return Axis(low, high, [(count * step, label(count * step)) for count in counts])


def log_shares(low: float, high: float) -> Axis:
    sizes = (1,) if high > 1000 * low else (1, 3)
    values = [size * 10.0**power for power in range(-7, 1) for size in sizes]
    ticks = [(value, _percent(value)) for value in values if 0.999 * low <= value <= 1.001 * high]
    return Axis(low, high, ticks, logarithmic=True)


def _percent(share: float) -> str:
    return f"{100 * share:.6f}".rstrip("0").rstrip(".") + "%"


def _short(value: float) -> str:
    return f"{value / 1000:,g}k" if value >= 10_000 else f"{value:,g}"

"""The Cox cure model: only some patents ever have the event, and their baseline is a network."""

from dataclasses import replace

import numpy as np
import torch
from scipy.special import logit
from torch import nn
from torch.nn.functional import logsigmoid, softplus

from patent_spark.licensing.models.curves import Cure
from patent_spark.licensing.models.fitted import FittedModel
from training.licensing.calibration import matching_shift
from training.licensing.context import TrainingContext
from training.licensing.data import Labels
from training.licensing.loop import Schedule, train_network
from training.licensing.objectives import Objective
from training.licensing.risk_sets import baseline_knots

GRID_POINTS = 256
MAX_LOG_RATIO = 30.0  # float32 overflows at 88


class CureLikelihood(Objective):
    """The negative log likelihood a row, in log space. Time runs from 0 to 1 over `days`.

    An event at t has likelihood p h0(t) e^r S(t), and a row censored at t has 1 - p + p S(t),
    where S(t) = exp(-H0(t) e^r). Outputs are (logit p, r).
    """

    def __init__(self, days: int, trapezoid_points: tuple[int, int] | None) -> None:
        super().__init__()
        self.days, self._points = days, trapezoid_points
        self.net = nn.Sequential(
            nn.Linear(1, 64), nn.ReLU(), nn.Linear(64, 32), nn.ReLU(), nn.Linear(32, 1)
        )

    def hazard(self, times: torch.Tensor) -> torch.Tensor:
        """h0. The network sees times spread over -2 to 2, where its first kinks lie."""
        return softplus(self.net((4 * times - 2).unsqueeze(-1)).squeeze(-1) + 1)

    def cumulative_hazard(self, times: torch.Tensor) -> torch.Tensor:
        """H0 by the trapezoidal rule: for each row if points are set, else once for all rows."""
        if self._points:
            points = max(2, self._points[0 if self.training else 1])
            grid = times.unsqueeze(1) * torch.linspace(0, 1, points, device=times.device)
            return torch.trapezoid(self.hazard(grid), grid)
        grid = torch.linspace(0, 1, GRID_POINTS, device=times.device)
        integral = nn.functional.pad(torch.cumulative_trapezoid(self.hazard(grid), grid), (1, 0))
        position = times * (GRID_POINTS - 1)
        below = position.long().clamp(max=GRID_POINTS - 2)
        low, high = (integral.index_select(0, index) for index in (below, below + 1))
        return torch.lerp(low, high, position - below)

    def forward(self, outputs: torch.Tensor, labels: Labels) -> tuple[torch.Tensor, float]:
        times, weight = (
            torch.from_numpy(a).to(outputs)
            for a in (labels.duration_days / self.days, labels.weight)
        )
        event = torch.tensor(labels.event, device=outputs.device)
        ever, log_ratio = outputs[:, 0], outputs[:, 1].clamp(max=MAX_LOG_RATIO)
        waiting = logsigmoid(ever) - self.cumulative_hazard(times) * log_ratio.exp()
        censored = torch.logaddexp(logsigmoid(-ever), waiting)
        total = torch.where(event, waiting + log_ratio, censored) @ weight
        total = total + self.hazard(times[event]).clamp(min=1e-30).log().sum()
        # Counting rows, not weights, keeps the size of the loss apart from the sampling rate.
        return -total, float(len(times))


def fit(context: TrainingContext) -> FittedModel:
    settings, labels = context.settings.cure, context.train.labels
    network = context.new_tower(heads=2)
    # Start near the observed rate, or the first epochs would only learn that events are rare.
    nn.init.constant_(
        network.get_parameter("outputs.0.bias"), logit(min(0.5, 3 * labels.event.mean()))
    )
    likelihood = CureLikelihood(context.days, settings.trapezoid_points)
    schedule = Schedule(
        settings.warmup_epochs,
        settings.plateau_factor,
        settings.plateau_patience,
        settings.clip_norm,
    )
    train_network(context, "cure", network, likelihood, schedule)
    curve = _curve(likelihood.cpu(), labels)
    if settings.calibrate:
        outputs = context.train.outputs([network])

        def expected_events(shift: float) -> float:
            return -replace(curve, shift=shift).log_survival(outputs, labels.duration_days).sum()

        curve = replace(curve, shift=matching_shift(expected_events, labels.event.sum()))
    return FittedModel(context.shape, [network], curve)


@torch.no_grad()
def _curve(likelihood: CureLikelihood, labels: Labels) -> Cure:
    """The network's baseline as far as there were events, and its last rate from there on."""
    last = max(int(labels.duration_days[labels.event].max()), 1)
    days = np.unique(np.linspace(0, last, GRID_POINTS).round().astype(int))
    times = torch.arange(last + 1) / likelihood.days
    daily = torch.cumulative_trapezoid(likelihood.hazard(times).double(), times.double()).numpy()
    integral = np.r_[0, daily]
    tail_start = max(baseline_knots(labels)[-1], 0)
    tail_rate = (integral[last] - integral[tail_start]) / (last - tail_start)
    return Cure(days.tolist(), integral[days].tolist(), float(tail_rate), shift=0.0)

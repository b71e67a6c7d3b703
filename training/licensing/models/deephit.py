"""A discrete-time network with competing risks, after DeepHit (Lee et al., 2018).

Licences, sales and pledges share an encoder, so the plentiful events inform the rare one. A sale
does not rule out a licence, so here only the label's own event ends a patent's follow-up.
"""

import numpy as np
import torch

from patent_spark.licensing.models.fitted import FittedModel
from patent_spark.licensing.models.hazards import INTERVALS, CompetingHazards
from training.licensing.context import TrainingContext
from training.licensing.loop import Schedule, train_network
from training.licensing.objectives import Objective
from training.licensing.spells import AT_LANDMARKS, SAMPLE_RATIO, Spells, calibrated, fit_scales

USES_HISTORY = True
MAX_LOG_RATE = 10.0
SCHEDULE = Schedule(plateau_factor=0.3, plateau_patience=1)


class SpellLikelihood(Objective):
    """The negative log likelihood of hazards that are constant in each interval.

    For each risk and interval it is years * rate - event * log(rate). `importance` weighs the
    risks, and the sum is divided by `events_a_row` for each row.
    """

    def __init__(self, importance: np.ndarray, events_a_row: float) -> None:
        super().__init__()
        self._importance, self._events_a_row = importance, events_a_row

    def forward(self, outputs: torch.Tensor, labels: Spells) -> tuple[torch.Tensor, float]:
        weights = labels.weight[:, None, None] * self._importance[:, None]
        years, events = (torch.from_numpy(weights * a).to(outputs) for a in labels[:2])
        log_rates = outputs.view(-1, len(self._importance), INTERVALS).clamp(max=MAX_LOG_RATE)
        loss = (years * log_rates.exp() - events * log_rates).sum()
        return loss, self._events_a_row * len(outputs)


def fit(context: TrainingContext) -> FittedModel:
    settings, landmarks = context.settings, context.read_as(AT_LANDMARKS)
    torch.manual_seed(settings.train.seed)
    network = CompetingHazards(
        context.shape, **settings.network.model_dump(exclude={"assignee_width"})
    )
    fit_scales(context, network)

    years, events, rows = _totals(landmarks)
    # Start at the observed rates, or the first epochs would only learn that events are rare.
    for level, rate in zip(network.levels, events / years, strict=True):
        torch.nn.init.constant_(level.get_parameter("bias"), np.log(rate))
    # No rival weighs more in all than the label's own event.
    objective = SpellLikelihood(np.minimum(events[0] / events, 1), events[0] / rows[0])
    train_network(landmarks, "deephit", network, objective, SCHEDULE)
    return calibrated(context, network)


def _totals(context: TrainingContext) -> np.ndarray:
    """For each risk, the years at risk and the events of all patents, and the sample's rows."""
    own = np.zeros((3, 1))
    for _, spells in context.train.chunks(SAMPLE_RATIO):
        sums = [spells.weight @ cells.sum(axis=2) for cells in (spells.years, spells.events)]
        own = own + np.array([*sums, np.full(len(sums[0]), len(spells.weight))])
    return np.maximum(context.process_group.sum_array(own), 0.5)

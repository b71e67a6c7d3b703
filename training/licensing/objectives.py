"""What the training loop minimises."""

from typing import Any

import torch
from torch import nn

from training.distributed.process_group import ProcessGroup
from training.licensing.data import Labels
from training.licensing.risk_sets import partial_likelihood


class Objective(nn.Module):
    """A loss, with any parameters of its own."""

    def forward(self, outputs: torch.Tensor, labels: Any) -> tuple[torch.Tensor, float]:
        """This worker's share of the summed loss, and of the count that it is divided by.

        The loop adds up both over the workers, so their number does not change the gradient.
        """
        raise NotImplementedError


class CoxObjective(Objective):
    """The negative log partial likelihood an event, with risk sets that span all workers."""

    def __init__(self, process_group: ProcessGroup, days: int) -> None:
        super().__init__()
        self._process_group, self._days = process_group, days

    def forward(self, outputs: torch.Tensor, labels: Labels) -> tuple[torch.Tensor, float]:
        log_risk = outputs[:, 0]
        values = log_risk.detach().double().cpu().numpy()
        likelihood = partial_likelihood(values, labels, self._process_group, self._days)
        gradient = torch.from_numpy(likelihood.gradient).to(log_risk)
        # Zero in value, but it carries the exact gradient, and keeps event-free batches attached.
        carrier = (log_risk - log_risk.detach()) @ gradient
        return (
            carrier + likelihood.loss / self._process_group.size,
            likelihood.events / self._process_group.size,
        )

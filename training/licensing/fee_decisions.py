"""Each anniversary that a patent reached is one decision: to pay, or to let it lapse."""

import numpy as np
import torch
from scipy.special import expit
from torch.nn.functional import binary_cross_entropy_with_logits

from patent_spark.licensing.fees import ANNIVERSARY_DAYS
from training.licensing.calibration import matching_shift
from training.licensing.data import Labels
from training.licensing.objectives import Objective

PRIOR_DECISIONS = 5.0  # by which an anniversary leans on the one before


def decisions(labels: Labels) -> tuple[np.ndarray, np.ndarray]:
    """Both (patents, 3): whether it reached each anniversary, and whether it lapsed on it."""
    days = labels.duration_days[:, None]
    return days >= ANNIVERSARY_DAYS, labels.event[:, None] & (days == ANNIVERSARY_DAYS)


def intercepts(scores: np.ndarray, labels: Labels) -> list[float]:
    """What to add to each patent's log odds, for as many lapses at each anniversary as seen."""
    found: list[float] = []
    for reached, lapsed in zip(*(part.T for part in decisions(labels)), strict=True):
        own, prior = scores[reached], expit(found[-1]) if found else 0.5

        def expected(shift: float, own: np.ndarray = own) -> float:
            return float(expit(own + shift).sum() + PRIOR_DECISIONS * expit(shift))

        found.append(matching_shift(expected, lapsed.sum() + PRIOR_DECISIONS * prior))
    return found


class LapseLikelihood(Objective):
    """The log loss of a discrete-time hazard, a decision. The output is added to `base`."""

    def __init__(self, base: list[float]) -> None:
        super().__init__()
        self._base = base

    def forward(self, outputs: torch.Tensor, labels: Labels) -> tuple[torch.Tensor, float]:
        reached, lapsed = decisions(labels)
        counted = reached * labels.weight[:, None]
        target, weight = (torch.from_numpy(a).to(outputs) for a in (lapsed, counted))
        log_odds = outputs[:, :1] + outputs.new_tensor(self._base)
        loss = binary_cross_entropy_with_logits(log_odds, target, weight, reduction="sum")
        return loss, float(counted.sum())

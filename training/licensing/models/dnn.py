"""Three static classifiers, one for each horizon, with class weights inverse to frequency."""

import numpy as np
import torch
from scipy.special import expit
from torch.nn.functional import binary_cross_entropy_with_logits

from patent_spark.licensing.horizons import HORIZONS
from patent_spark.licensing.models.curves import Classifiers
from patent_spark.licensing.models.fitted import FittedModel
from patent_spark.licensing.models.networks import Network
from training.licensing.calibration import matching_shift, validation_slope
from training.licensing.context import TrainingContext
from training.licensing.data import Labels
from training.licensing.loop import train_network
from training.licensing.objectives import CoxObjective, Objective
from training.licensing.risk_sets import breslow_baseline

MIN_POSITIVES = 3
MIN_SHARE_OBSERVED = 0.5  # of the validation events, for a horizon to be judged on its own loss


class Classification(Objective):
    """Weighted cross-entropy for the event within `horizon_days`."""

    def __init__(self, horizon_days: int, account_for_censoring: bool, training: Labels) -> None:
        super().__init__()
        self.horizon_days, self._account_for_censoring = horizon_days, account_for_censoring
        known, positive = self.targets(training)
        self.positives, self.negatives = int(positive.sum()), int((known & ~positive).sum())

    def targets(self, labels: Labels) -> tuple[np.ndarray, np.ndarray]:
        """Which rows count, and which of those are positive.

        Records end on a known day. Keeping only patents old enough to have reached the horizon by
        then, with an event or without, favours neither class.
        """
        known = labels.follow_up_days >= self.horizon_days * self._account_for_censoring
        return known, known & labels.event & (labels.duration_days <= self.horizon_days)

    def forward(self, outputs: torch.Tensor, labels: Labels) -> tuple[torch.Tensor, float]:
        known, positive = self.targets(labels)
        counted = labels.weight * known
        class_size = np.where(positive, self.positives, max(self.negatives, 1))
        weight = counted * (self.positives + self.negatives) / (2 * class_size)
        target, weights = (torch.from_numpy(a).to(outputs) for a in (positive, weight))
        loss = binary_cross_entropy_with_logits(outputs[:, 0], target, weights, reduction="sum")
        return loss, float(counted.sum())


def fit(context: TrainingContext) -> FittedModel:
    tasks, calibrate = _tasks(context), context.settings.dnn.calibrate
    networks: list[Network] = []
    for name, task in tasks.items():
        network = context.new_tower(heads=1, variant=len(networks))
        train_network(context, f"dnn_{name}", network, task, stop_on=_criterion(context, task))
        networks.append(network)
    labels = context.train.labels
    slopes, intercepts = [1.0] * len(tasks), [0.0] * len(tasks)
    if calibrate:
        held_out, logits = context.validation.outputs(networks), context.train.outputs(networks)
        for index, task in enumerate(tasks.values()):
            slopes[index] = validation_slope(context, held_out[:, index])
            intercepts[index] = _intercept(
                slopes[index] * logits[task.targets(labels)[0], index], task
            )
    horizons = [task.horizon_days for task in tasks.values()]
    baseline = breslow_baseline(np.zeros(len(labels.event)), labels)
    return FittedModel(
        context.shape, networks, Classifiers(*baseline, horizons, slopes, intercepts, calibrate)
    )


def _tasks(context: TrainingContext) -> dict[str, Classification]:
    """The horizons that the training patents can teach. The curve fills in any others."""
    labels, censoring = context.train.labels, context.settings.dnn.account_for_censoring
    tasks = {name: Classification(days, censoring, labels) for name, days in HORIZONS.items()}
    needed = MIN_POSITIVES if censoring else 1
    if taught := {name: task for name, task in tasks.items() if task.positives >= needed}:
        return taught
    days = np.quantile(labels.duration_days[labels.event], [0, 0.25, 0.5, 0.75], method="lower")
    best = max((Classification(int(d), censoring, labels) for d in days), key=lambda t: t.positives)
    return {f"{best.horizon_days}d": best}


def _criterion(context: TrainingContext, task: Classification) -> Objective:
    """Validation patents are often too young for a horizon; their order of events still tells."""
    labels = context.validation.labels
    within = (labels.event & (labels.duration_days <= task.horizon_days)).sum()
    if task.targets(labels)[1].sum() >= max(1, MIN_SHARE_OBSERVED * within):
        return task
    return CoxObjective(context.process_group, context.days)


def _intercept(logits: np.ndarray, task: Classification) -> float:
    """Undoes the class weights: the probabilities add up to the positives that were seen."""
    return matching_shift(lambda shift: expit(logits + shift).sum(), task.positives)

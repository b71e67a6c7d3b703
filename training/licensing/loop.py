"""The one training loop of the neural models."""

import math
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from patent_spark.errors import UserError
from patent_spark.licensing.models.fitted import network_outputs
from patent_spark.licensing.models.hazards import CompetingHazards
from patent_spark.licensing.models.networks import Tower
from patent_spark.platform.hardware import has_fast_bfloat16
from patent_spark.settings import Settings
from training.licensing.checkpoint import Checkpoint
from training.licensing.context import TrainingContext
from training.licensing.data import Batch, joined_labels
from training.licensing.objectives import Objective
from training.licensing.optimiser import DistributedAdam

Trainable = Tower | CompetingHazards
STEPS_PER_EPOCH = 100  # what the default batch size aims at
BATCH_SIZES = (64, 4096)
VALIDATION_SAMPLE_FACTOR = 3
MIN_BFLOAT16_WEIGHTS = 200_000  # in a smaller encoder, converting costs more than it saves


@dataclass(frozen=True)
class Schedule:
    """A linear warm-up, a lower rate after each plateau, and clipping. By default none of them."""

    warmup_epochs: int = 0
    plateau_factor: float = 1.0
    plateau_patience: int = 0
    clip_norm: float | None = None

    def rate_factor(self, validation_losses: list[float]) -> float:
        """The share of the learning rate for the epoch that follows those losses."""
        if len(validation_losses) < self.warmup_epochs:
            return (len(validation_losses) + 1) / self.warmup_epochs
        factor, best, waited = 1.0, math.inf, 0
        for loss in validation_losses[self.warmup_epochs :]:
            best, waited = (loss, 0) if loss < best else (best, waited + 1)
            if waited > self.plateau_patience:
                factor, waited = factor * self.plateau_factor, 0
        return factor


CONSTANT = Schedule()


def train_network(
    context: TrainingContext,
    part: str,
    network: Trainable,
    objective: Objective,
    schedule: Schedule = CONSTANT,
    stop_on: Objective | None = None,
) -> None:
    """Train until the validation loss stops falling, and leave the best weights in place."""
    settings = context.settings.train
    modules = nn.ModuleList([network, objective]).to(context.device)
    table = network.assignees if settings.sparse_updates else None
    optimiser = DistributedAdam(
        modules, table, context.process_group, weight_decay(context.settings)
    )
    checkpoint = Checkpoint(context, part, modules, optimiser)
    losses = checkpoint.resume()
    remaining = (
        range(0) if _stops(losses, settings.patience) else range(len(losses), settings.max_epochs)
    )
    epochs = context.train.epochs(
        remaining, settings.censored_per_event, batch_size(context), settings.seed, context.device
    )
    with closing(epochs):
        for epoch, batches in zip(remaining, epochs, strict=False):
            seeds = np.random.SeedSequence([settings.seed, epoch, context.process_group.rank])
            torch.manual_seed(int(seeds.generate_state(1)[0]))
            rate = settings.learning_rate * schedule.rate_factor(losses)
            modules.train()
            metrics = _train_epoch(context, network, objective, optimiser, batches, rate, schedule)
            losses.append(validation_loss(context, network, stop_on or objective))
            if not math.isfinite(metrics["train_loss"] + losses[-1]):
                raise UserError(
                    f"The loss of {part} is not finite in epoch {epoch + 1}, so no model was kept. "
                    f"Lower train.learning_rate (now {settings.learning_rate})."
                )
            context.note(part, epoch + 1, validation_loss=losses[-1], **metrics)
            if np.argmin(losses) == epoch:
                checkpoint.keep_as_best()
            stops = _stops(losses, settings.patience)
            checkpoint.save_if_due(last=stops or len(losses) == settings.max_epochs)
            if stops:
                break
    optimiser.release()
    modules.load_state_dict(checkpoint.best)
    modules.eval()


def _stops(losses: list[float], patience: int) -> bool:
    return bool(losses) and len(losses) - 1 - int(np.argmin(losses)) >= patience


def weight_decay(settings: Settings) -> float:
    """The L2 term that steadies a shallow network would shrink a deep one to a constant."""
    if settings.train.weight_decay is not None:
        return settings.train.weight_decay
    return 2e-3 if len(settings.network.encoder + settings.network.head) <= 2 else 1e-4


def batch_size(context: TrainingContext) -> int:
    """Rows a step, over all workers. It depends on the data alone, never on the worker count."""
    settings, train = context.settings.train, context.train
    rows = len(train.files.events) + train.sample_size(settings.censored_per_event)
    return settings.batch_size or int(np.clip(rows // STEPS_PER_EPOCH, *BATCH_SIZES))


def validation_loss(context: TrainingContext, network: Trainable, objective: Objective) -> float:
    """The objective on all validation events and always the same sample of the other rows."""
    ratio = context.settings.train.censored_per_event
    outputs, labels = [], []
    for chunk in context.validation.chunks(ratio and ratio * VALIDATION_SAMPLE_FACTOR):
        with _precision(context, network):
            outputs.append(network_outputs([network], chunk.inputs))
        labels.append(chunk.labels)
    with torch.no_grad():
        values = torch.from_numpy(np.concatenate(outputs)).float().to(context.device)
        loss, count = objective.eval()(values, joined_labels(labels))
    total, total_count = context.process_group.sum_array([float(loss), count])
    return float(total / (total_count or 1))


def _precision(context: TrainingContext, network: Trainable) -> torch.autocast:
    low = (
        context.settings.train.precision == "auto"
        and has_fast_bfloat16(context.device)
        and sum(p.numel() for p in network.encoder.parameters()) >= MIN_BFLOAT16_WEIGHTS
    )
    return torch.autocast(context.device.type, torch.bfloat16, enabled=low)


def _train_epoch(
    context: TrainingContext,
    network: Trainable,
    objective: Objective,
    optimiser: DistributedAdam,
    batches: Iterator[Batch],
    learning_rate: float,
    schedule: Schedule,
) -> dict[str, float]:
    totals, rows, working, precision = np.zeros(2), 0, 0.0, _precision(context, network)
    started = time.perf_counter()
    for inputs, labels in batches:
        received = time.perf_counter()
        with precision:
            outputs = network(inputs)
        loss, count = objective(outputs, labels)
        totals += optimiser.step(loss, count, learning_rate, schedule.clip_norm)
        rows += len(inputs)
        working += time.perf_counter() - received
    seconds = time.perf_counter() - started
    return {
        "train_loss": float(totals[0] / (totals[1] or 1)),
        "rows_per_second": round(rows * context.process_group.size / seconds),
        "waiting_share": round(1 - working / seconds, 3),
    }

"""The paper's networks as one would write them in plain PyTorch, with all rows on the device."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import nn

from patent_spark.licensing.features.featuriser import InputShape
from patent_spark.platform.hardware import best_device, has_fast_bfloat16
from training.licensing.data import Split

DEVICE = best_device()
Tensors = tuple[torch.Tensor, ...]


class PlainNetwork(nn.Module):
    def __init__(self, shape: InputShape, heads: int, sparse: bool) -> None:
        super().__init__()
        self.cpc = nn.EmbeddingBag(shape.cpc_classes, 16)
        self.owners = nn.EmbeddingBag(shape.assignees, 256, sparse=sparse)
        for table in (self.cpc, self.owners):
            nn.init.zeros_(table.weight)  # as ours; the default start learns more slowly
        self.encoder = nn.Sequential(
            *_layer(shape.numbers + shape.text + 272, 1024), *_layer(1024, 512)
        )
        self.heads = nn.ModuleList(
            nn.Sequential(*_layer(512, 256), *_layer(256, 128), nn.Linear(128, 1))
            for _ in range(heads)
        )
        self.to(DEVICE)

    def forward(self, dense: torch.Tensor, cpc: torch.Tensor, owner: torch.Tensor) -> torch.Tensor:
        encoded = self.encoder(torch.cat([dense, self.cpc(cpc), self.owners(owner)], dim=1))
        return torch.cat([head(encoded) for head in self.heads], dim=1).float()

    def sparse_optimisers(self, rate: float) -> list[torch.optim.Optimizer]:
        dense = [p for p in self.parameters() if p is not self.owners.weight]
        return [
            torch.optim.Adam(dense, rate, fused=True),
            torch.optim.SparseAdam([self.owners.weight], rate),
        ]


def in_memory(split: Split) -> Tensors:
    """Dense inputs, class, owner, days and event. Each simulated row has one class and owner."""
    parts = [
        (
            torch.cat([inputs.numbers, inputs.text.float()], dim=1),
            inputs.cpc.ids[:, None],
            inputs.assignees.ids[:, None],
            torch.from_numpy(labels.duration_days.astype(np.float32)),
            torch.from_numpy(labels.event.astype(np.float32)),
        )
        for inputs, labels in split.chunks()
    ]
    return tuple(torch.cat(column).to(DEVICE) for column in zip(*parts, strict=True))


def batches(rows: Tensors, size: int) -> Iterator[Tensors]:
    """Shuffled batches, epoch after epoch."""
    while True:
        for chosen in torch.randperm(len(rows[0]), device=DEVICE).split(size)[:-1]:
            yield tuple(column[chosen] for column in rows)


def mixed_precision() -> torch.autocast:
    return torch.autocast(DEVICE.type, torch.bfloat16, enabled=has_fast_bfloat16(DEVICE))


def cox_loss(outputs: torch.Tensor, days: torch.Tensor, event: torch.Tensor) -> torch.Tensor:
    order = days.argsort(descending=True)
    risk, event = outputs[order, 0], event[order]
    return ((risk.logcumsumexp(0) - risk) * event).sum() / event.sum().clamp(min=1)


def descend(loss: torch.Tensor, optimisers: list[torch.optim.Optimizer]) -> None:
    loss.backward()
    for optimiser in optimisers:
        optimiser.step()
        optimiser.zero_grad()


def _layer(inputs: int, outputs: int) -> tuple[nn.Module, ...]:
    return nn.Linear(inputs, outputs), nn.ReLU(), nn.Dropout(0.3)

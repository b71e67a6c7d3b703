"""Networks from `Inputs` to (rows, outputs). Each keeps in `options` what rebuilds it."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import nn

from patent_spark.licensing.features.featuriser import InputShape
from patent_spark.licensing.models.inputs import Inputs

BLOCK_ROWS = 512  # text is widened to float64 in blocks that stay in the CPU's cache


class Network(nn.Module):
    """A network that can be stored as its class name, its options and its weights."""

    options: dict[str, Any]

    def end_training(self) -> None:
        """From now on, leave out what only training needs."""


class Linear(Network):
    """A coefficient for each number, text value, CPC class and top assignee, in that order."""

    def __init__(self, shape: InputShape, top_assignees: int) -> None:
        super().__init__()
        self.options = {"top_assignees": top_assignees}
        self._top = min(top_assignees, max(shape.assignees - 1, 0))
        self._text = slice(shape.numbers, shape.numbers + shape.text)
        self._first_assignee = self._text.stop + shape.cpc_classes
        zeros = torch.zeros(self._first_assignee + self._top, dtype=torch.float64)
        self.coefficients = nn.Parameter(zeros, requires_grad=False)

    def forward(self, inputs: Inputs) -> torch.Tensor:
        beta = self.coefficients
        blocks = [block.double() @ beta[self._text] for block in inputs.text.split(BLOCK_ROWS)]
        risk = inputs.numbers.double() @ beta[: self._text.start] + torch.cat(blocks)
        rows, columns = self._indicators(inputs)
        return risk.index_add_(0, rows, beta[columns]).unsqueeze(1)

    def weighted_sum(self, inputs: Inputs, weights: torch.Tensor) -> torch.Tensor:
        """The design matrix, transposed, times `weights`, without building it."""
        total = torch.zeros_like(self.coefficients)
        total[: self._text.start] = weights @ inputs.numbers.double()
        text = total[self._text]
        for block, part in zip(
            inputs.text.split(BLOCK_ROWS), weights.split(BLOCK_ROWS), strict=True
        ):
            text += part @ block.double()
        rows, columns = self._indicators(inputs)
        return total.index_add_(0, columns, weights[rows])

    def design(self, inputs: Inputs) -> torch.Tensor:
        """The dense (rows, coefficients) matrix."""
        matrix = inputs.numbers.new_zeros(len(inputs), len(self.coefficients))
        matrix[:, : self._text.start] = inputs.numbers
        matrix[:, self._text] = inputs.text
        matrix[self._indicators(inputs)] = 1
        return matrix

    def _indicators(self, inputs: Inputs) -> tuple[torch.Tensor, torch.Tensor]:
        owners = inputs.assignees.ids
        top = (owners >= 1) & (owners <= self._top)
        rows = [inputs.cpc.row_of_each_id(), inputs.assignees.row_of_each_id()[top]]
        columns = [self._text.stop + inputs.cpc.ids, self._first_assignee + owners[top] - 1]
        return torch.cat(rows), torch.cat(columns)


class Tower(Network):
    """Mean-pooled CPC and assignee embeddings beside the numbers and text; an encoder; heads."""

    def __init__(
        self,
        shape: InputShape,
        heads: int,
        encoder: Sequence[int],
        head: Sequence[int],
        cpc_width: int,
        assignee_width: int,
        dropout: float,
    ) -> None:
        super().__init__()
        self.options = {
            "heads": heads,
            "encoder": encoder,
            "head": head,
            "cpc_width": cpc_width,
            "assignee_width": assignee_width,
            "dropout": dropout,
        }
        self.cpc = embedding(shape.cpc_classes, cpc_width)
        self.assignees = embedding(shape.assignees, assignee_width)
        width = shape.numbers + shape.text + cpc_width + assignee_width
        self.encoder = layers([width, *encoder], dropout)
        self.heads = nn.ModuleList(layers([encoder[-1], *head], dropout) for _ in range(heads))
        self.outputs = nn.ModuleList(nn.Linear([*encoder, *head][-1], 1) for _ in range(heads))

    def forward(self, inputs: Inputs) -> torch.Tensor:
        cpc = self.cpc(inputs.cpc.ids, inputs.cpc.offsets)
        owners = self.assignees(inputs.assignees.ids, inputs.assignees.offsets)
        encoded = encode(self.encoder, [inputs.numbers, inputs.text], [cpc, owners])
        hidden = [head(encoded) for head in self.heads]
        # Outputs are exponentiated, which would magnify the rounding of bfloat16.
        with torch.autocast(encoded.device.type, enabled=False):
            return torch.cat(
                [out(h.float()) for out, h in zip(self.outputs, hidden, strict=True)], 1
            )


class Dropout(nn.Dropout):
    """On a CPU, torch spends longer drawing a mask than multiplying the layer.

    This takes 16 random bits for each unit from NumPy, seeded by torch's own generator.
    """

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        if not (self.training and self.p) or input.device.type != "cpu":
            return super().forward(input)
        generator = np.random.SFC64(int(torch.randint(2**62, ())))
        bits = generator.random_raw(-(-input.numel() // 4)).view(np.uint16)[: input.numel()]
        kept = torch.from_numpy((bits >= round(self.p * 2**16)).view(np.uint8))
        return input * kept.to(input.dtype).mul_(1 / (1 - self.p)).view_as(input)


def encode(
    encoder: nn.Sequential, given: Sequence[torch.Tensor], learnt: Sequence[torch.Tensor]
) -> torch.Tensor:
    """`encoder` on the columns of all parts. Only the `learnt` ones get a gradient."""
    device, (first, *others) = given[0].device.type, encoder
    dtype = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else torch.float32
    weights = (first.get_parameter(name).to(dtype) for name in ("weight", "bias"))
    columns = torch.cat([part.to(dtype) for part in learnt], dim=1)
    values: torch.Tensor = _FirstLayer.apply(*weights, columns, *given)
    for layer in others:
        values = layer(values)
    return values


class _FirstLayer(torch.autograd.Function):
    """A linear layer. torch's own would spend a sixth of a step on the gradient of the text."""

    @staticmethod
    def forward(
        ctx: Any,
        weight: torch.Tensor,
        bias: torch.Tensor,
        learnt: torch.Tensor,
        *given: torch.Tensor,
    ) -> torch.Tensor:
        inputs = torch.cat([*(part.to(weight.dtype) for part in given), learnt], dim=1)
        ctx.save_for_backward(inputs, weight[:, inputs.shape[1] - learnt.shape[1] :])
        return nn.functional.linear(inputs, weight, bias)

    @staticmethod
    def backward(ctx: Any, *gradients: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        (gradient,), (inputs, of_learnt) = gradients, ctx.saved_tensors
        wanted = (gradient.T @ inputs, gradient.sum(0), gradient @ of_learnt.contiguous())
        return *wanted, *[None] * (len(ctx.needs_input_grad) - len(wanted))


def embedding(count: int, width: int) -> nn.EmbeddingBag:
    """Starts at zero, so that an id with little evidence adds little."""
    weights = torch.zeros(max(count, 1), width)
    return nn.EmbeddingBag.from_pretrained(weights, freeze=False, include_last_offset=True)


def layers(widths: Sequence[int], dropout: float) -> nn.Sequential:
    """Linear, ReLU and dropout, from each width to the next."""
    stack: list[nn.Module] = []
    for narrow, wide in pairwise(widths):
        stack += [nn.Linear(narrow, wide), nn.ReLU(inplace=True), Dropout(dropout)]
    return nn.Sequential(*stack)

"""Adam for all workers at once: they agree on the touched rows, then sum everything in one go."""

import torch
from torch import nn
from torch.optim.adam import adam

from training.distributed.process_group import ProcessGroup


class DistributedAdam:
    """Keeps the dense weights in one flat tensor. Only touched rows of `table` are updated."""

    def __init__(
        self,
        modules: nn.Module,
        table: nn.EmbeddingBag | None,
        process_group: ProcessGroup,
        weight_decay: float,
    ) -> None:
        self._process_group, self._decay, self._steps = process_group, weight_decay, 0
        self._tables = [] if table is None else [table.weight]
        self._dense = [p for p in modules.parameters() if table is None or p is not table.weight]
        self._flat = torch.cat([p.detach().ravel() for p in self._dense])
        sizes = [p.numel() for p in self._dense]
        for parameter, values in zip(self._dense, self._flat.split(sizes), strict=True):
            parameter.data = values.view_as(parameter)
        self._moments = [w.new_zeros(2, *w.shape) for w in (self._flat, *self._tables)]
        if table is not None:
            table.sparse = True

    def step(
        self, loss: torch.Tensor, count: float, learning_rate: float, clip_norm: float | None
    ) -> tuple[float, float]:
        """Descend on all workers' loss over all workers' count, and return those two."""
        own = torch.autograd.grad(loss, [*self._dense, *self._tables])
        dense = (gradient.ravel() for gradient in own[: len(self._dense)])
        totals = torch.stack([loss.detach(), loss.new_tensor(count)])
        rows, of_rows = self._shared_rows(own[-1]) if self._tables else (None, totals[:0])
        message = self._process_group.sum_(torch.cat([*dense, totals, of_rows.ravel()]))
        gradient, totals, of_rows = message.tensor_split([len(self._flat), len(self._flat) + 2])
        total_loss, total_count = totals.tolist()

        # Each is weights, their gradient, and their two moments.
        parts = [(self._flat, gradient, *self._moments[0])]
        if rows is not None:
            stored = (self._tables[0].detach(), *self._moments[1])
            weights, *moments = (whole.index_select(0, rows) for whole in stored)
            parts.append((weights, of_rows.view_as(weights), *moments))
        divisor = total_count or 1.0
        if clip_norm:
            norm = float(sum(part[1].ravel() @ part[1].ravel() for part in parts)) ** 0.5
            divisor = max(divisor, norm / clip_norm)
        self._adam(parts, learning_rate, divisor)
        if rows is not None:
            for whole, updated in zip(stored, (weights, *moments), strict=True):
                whole.index_copy_(0, rows, updated)
        return total_loss, total_count

    def state(self) -> dict[str, torch.Tensor]:
        """What a checkpoint needs besides the weights."""
        moments = {f"moments_{index}": values for index, values in enumerate(self._moments)}
        return moments | {"steps": torch.tensor(self._steps)}

    def restore(self, state: dict[str, torch.Tensor]) -> None:
        for index, values in enumerate(self._moments):
            values.copy_(state[f"moments_{index}"])
        self._steps = int(state["steps"])

    def release(self) -> None:
        """Give each parameter its own memory again."""
        for parameter in self._dense:
            parameter.data = parameter.data.clone()

    def _shared_rows(self, gradient: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """The distinct rows that any worker touched, and this worker's gradient for each."""
        ids, values = gradient._indices()[0], gradient._values()
        rows = self._process_group.gather(ids).unique()
        own = values.new_zeros(len(rows), values.shape[1])
        return rows, own.index_add_(0, torch.searchsorted(rows, ids), values)

    def _adam(self, parts: list[tuple[torch.Tensor, ...]], rate: float, divisor: float) -> None:
        """torch's fused kernel. Its optimiser classes would spend seconds importing a compiler."""
        weights, gradients, means, squares = map(list, zip(*parts, strict=True))
        steps = [self._flat.new_tensor(self._steps) for _ in parts]
        adam(
            *(weights, gradients, means, squares, [], steps),
            fused=True,
            grad_scale=self._flat.new_tensor(divisor),
            lr=rate,
            beta1=0.9,
            beta2=0.999,
            eps=1e-8,
            weight_decay=self._decay,
            amsgrad=False,
            maximize=False,
        )
        self._steps += 1

"""Adam for all workers at once: one sum for the dense weights, one gather for the sparse rows."""

import torch
from torch import nn

from patent_spark.settings.sections import TrainSettings
from training.distributed.team import Team

BETAS = (0.9, 0.999)
EPSILON = 1e-8


class TeamAdam:
    """Keeps the dense weights in one flat tensor. Only touched rows of `table` are updated."""

    def __init__(
        self,
        modules: nn.Module,
        table: nn.EmbeddingBag | None,
        team: Team,
        settings: TrainSettings,
    ) -> None:
        self._team, self._decay = team, settings.weight_decay
        self._table = None if table is None else table.weight
        self._dense = [p for p in modules.parameters() if p is not self._table]
        self._flat = torch.cat([p.detach().ravel() for p in self._dense])
        # The last two places carry the loss and its count through the same allreduce.
        self._message = self._flat.new_zeros(len(self._flat) + 2)
        self._gradient = self._message[:-2]
        sizes = [p.numel() for p in self._dense]
        for parameter, values in zip(self._dense, self._flat.split(sizes), strict=True):
            parameter.data = values.view_as(parameter)
        self._flat.grad = self._gradient
        self._adam = torch.optim.Adam(
            [self._flat], betas=BETAS, eps=EPSILON, weight_decay=self._decay, fused=True
        )
        self._steps = 0
        if table is not None:
            table.sparse = True
            self._moments = table.weight.new_zeros(2, *table.weight.shape)

    def step(
        self, loss: torch.Tensor, count: float, learning_rate: float, clip_norm: float | None
    ) -> tuple[float, float]:
        """Descend on all workers' loss over all workers' count, and return those two."""
        tables = [] if self._table is None else [self._table]
        gradients = torch.autograd.grad(loss, [*self._dense, *tables])
        totals = torch.stack([loss.detach(), loss.new_tensor(count)])
        dense = (gradient.ravel() for gradient in gradients[: len(self._dense)])
        torch.cat([*dense, totals], out=self._message)
        total_loss, total_count = self._team.sum_(self._message)[-2:].tolist()
        rows, row_gradient = self._shared_rows(gradients[-1]) if tables else (None, None)

        scale = 1 / (total_count or 1)
        if clip_norm:
            squares = sum(
                g.ravel() @ g.ravel() for g in (self._gradient, row_gradient) if g is not None
            )
            scale = min(scale, clip_norm / (float(squares) ** 0.5 + 1e-12))
        self._gradient *= scale
        self._steps += 1
        self._adam.param_groups[0]["lr"] = learning_rate
        self._adam.step()
        if rows is not None and row_gradient is not None:
            self._step_rows(rows, row_gradient.mul_(scale), learning_rate)
        return total_loss, total_count

    def release(self) -> None:
        """Give each parameter its own memory again."""
        for parameter in self._dense:
            parameter.data = parameter.data.clone()

    def _shared_rows(self, gradient: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """The distinct rows that any worker touched, and their summed gradients."""
        ids, values = gradient._indices()[0], gradient._values()
        if self._team.size > 1:
            ids_as_bits = ids.int().view(torch.float32).unsqueeze(1)
            both = self._team.gather(torch.cat([ids_as_bits, values], dim=1))
            ids, values = both[:, 0].contiguous().view(torch.int32).long(), both[:, 1:]
        rows, places = torch.unique(ids, return_inverse=True)
        return rows, values.new_zeros(len(rows), values.shape[1]).index_add_(0, places, values)

    @torch.no_grad()
    def _step_rows(self, rows: torch.Tensor, gradient: torch.Tensor, learning_rate: float) -> None:
        assert self._table is not None
        weights = self._table.index_select(0, rows)
        gradient.add_(weights, alpha=self._decay)
        mean, square = (moment.index_select(0, rows) for moment in self._moments)
        mean.lerp_(gradient, 1 - BETAS[0])
        square.mul_(BETAS[1]).addcmul_(gradient, gradient, value=1 - BETAS[1])
        self._moments[0].index_copy_(0, rows, mean)
        self._moments[1].index_copy_(0, rows, square)
        unbiased = (1 - BETAS[1] ** self._steps) ** 0.5 / (1 - BETAS[0] ** self._steps)
        weights.addcdiv_(mean, square.sqrt_().add_(EPSILON), value=-learning_rate * unbiased)
        self._table.index_copy_(0, rows, weights)

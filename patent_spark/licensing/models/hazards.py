"""Networks that look at a patent's history, and give its hazards from that day on.

Their outputs are logs of yearly rates: up to the first horizon, and then between each two.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
import torch
from torch import nn

from patent_spark.licensing.features.featuriser import InputShape
from patent_spark.licensing.history.landmarks import AGE_BANDS, RIVALS
from patent_spark.licensing.history.layout import FEATURES, RATES
from patent_spark.licensing.horizons import HORIZONS
from patent_spark.licensing.models.inputs import Inputs
from patent_spark.licensing.models.networks import Linear, Network, embedding, encode, layers

INTERVALS = len(HORIZONS)
AGE = FEATURES.index("age")
BAND_MIDDLES = (AGE_BANDS + np.r_[0, AGE_BANDS[:-1]]) / 2


class HistoryNetwork(Network):
    """Holds the scale of the history's values, and a baseline for each age and interval."""

    typical: torch.Tensor  # also what stands in for a missing value
    limits: torch.Tensor  # the least and greatest in training, beyond which nothing is known
    scale: torch.Tensor
    baseline: torch.Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("typical", torch.zeros(len(FEATURES)))
        self.register_buffer("limits", torch.zeros(2, len(FEATURES)))
        self.register_buffer("scale", torch.ones(len(FEATURES)))
        self.register_buffer("baseline", torch.zeros(len(AGE_BANDS), INTERVALS))

    def fit_scales(self, history: np.ndarray) -> None:
        """From a sample of training rows. A typical rate is that of all patents."""
        known = np.ma.masked_invalid(history.astype(np.float64))
        typical, spread = np.ma.median(known, axis=0).filled(0), known.std(axis=0).filled(0)
        typical[: len(RATES)] = 0
        limits = [known.min(axis=0).filled(0), known.max(axis=0).filled(0)]
        self.typical.copy_(torch.from_numpy(typical.astype(np.float16)))
        self.limits.copy_(torch.from_numpy(np.array(limits)))
        self.scale.copy_(torch.from_numpy(np.maximum(spread, 0.5)))

    def widened(self, inputs: Inputs) -> Inputs:
        """With the scaled history among the numbers."""
        history = torch.where(inputs.history.isnan(), self.typical, inputs.history.float())
        scaled = (history.clamp(*self.limits) - self.typical) / self.scale
        return replace(inputs, numbers=torch.cat([inputs.numbers, scaled], dim=1))

    def baseline_at(self, inputs: Inputs) -> torch.Tensor:
        """(rows, intervals), linear in the age between the middles of the bands."""
        middles = self.baseline.new_tensor(BAND_MIDDLES)
        ramps = ((inputs.history[:, AGE, None] - middles[:-1]) / middles.diff()).clamp(0, 1)
        return self.baseline[0] + ramps @ self.baseline.diff(dim=0)


class CompetingHazards(HistoryNetwork):
    """A shared encoder, and a head for the event and for each rival. The event's come first."""

    assignees = None  # the owner is known by its record, which stays current
    risks = 1 + RIVALS  # how many it gives

    def __init__(
        self,
        shape: InputShape,
        encoder: Sequence[int],
        head: Sequence[int],
        cpc_width: int,
        dropout: float,
    ) -> None:
        super().__init__()
        self.options = {
            "encoder": encoder,
            "head": head,
            "cpc_width": cpc_width,
            "dropout": dropout,
        }
        numbers, risks = shape.numbers + len(FEATURES), range(self.risks)
        self.cpc = embedding(shape.cpc_classes, cpc_width)
        self.encoder = layers([numbers + shape.text + cpc_width, *encoder], dropout)
        self.heads = nn.ModuleList(layers([encoder[-1], *head], dropout) for _ in risks)
        # The numbers are mostly log rates, so each risk may also take them as they are.
        width = [*encoder, *head][-1] + numbers
        self.levels = nn.ModuleList(nn.Linear(width, 1) for _ in risks)
        self.shapes = nn.ModuleList(nn.Linear(width, INTERVALS) for _ in risks)
        for layer in (*self.levels, *self.shapes):  # an interval never seen follows the others
            nn.init.zeros_(layer.get_parameter("bias"))
        for layer in self.shapes:
            nn.init.zeros_(layer.get_parameter("weight"))

    def forward(self, inputs: Inputs) -> torch.Tensor:
        numbers, cpc = self.widened(inputs).numbers, self.cpc(inputs.cpc.ids, inputs.cpc.offsets)
        encoded = encode(self.encoder, [numbers, inputs.text], [cpc])
        heads = islice(self.heads, self.risks)
        hidden = [torch.cat([head(encoded).float(), numbers], dim=1) for head in heads]
        with torch.autocast(encoded.device.type, enabled=False):
            risks = zip(self.levels, self.shapes, hidden, strict=False)
            own, *rivals = (level(values) + shape(values) for level, shape, values in risks)
            return torch.cat([own + self.baseline_at(inputs), *rivals], dim=1)

    def end_training(self) -> None:
        """The rivals were only there to teach the encoder."""
        self.risks = 1


class BoostedHazards(HistoryNetwork):
    """A linear model of all inputs, corrected by trees on the numbers, history and interval."""

    def __init__(self, shape: InputShape, trees: str | None = None) -> None:
        super().__init__()
        self.options = {"trees": trees}  # XGBoost's JSON
        self.linear = Linear(replace(shape, numbers=shape.numbers + len(FEATURES)), 0)

    def start(self, inputs: Inputs) -> tuple[torch.Tensor, np.ndarray]:
        """The linear (rows, intervals), and what the trees see for each of those cells."""
        wide = self.widened(inputs)
        seen = np.empty((len(inputs), INTERVALS, wide.numbers.shape[1] + 1), np.float32)
        seen[:, :, :-1], seen[:, :, -1] = wide.numbers.cpu().numpy()[:, None], range(INTERVALS)
        return self.linear(wide) + self.baseline_at(inputs), seen

    def forward(self, inputs: Inputs) -> torch.Tensor:
        linear, seen = self.start(inputs)
        if not (self.options["trees"] and len(inputs)):
            return linear
        cells = seen.reshape(-1, seen.shape[2])
        zeros = np.zeros(len(cells), np.float32)
        margins = self._booster.inplace_predict(cells, predict_type="margin", base_margin=zeros)
        return linear + linear.new_tensor(margins).view_as(linear)

    @cached_property
    def _booster(self) -> Any:
        import xgboost

        options = {"nthread": torch.get_num_threads()}
        return xgboost.Booster(options, model_file=bytearray(self.options["trees"].encode()))

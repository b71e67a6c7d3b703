"""A fitted survival model, stored as JSON and safetensors so that loading unpickles nothing."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa
import torch
from safetensors.torch import load, save
from torch import nn

from patent_spark.licensing.features.featuriser import InputShape
from patent_spark.licensing.history.features import Subjects, days_and_ages, history_features
from patent_spark.licensing.history.store import History
from patent_spark.licensing.horizons import HORIZONS
from patent_spark.licensing.models.curves import CURVES, Anniversaries, Curve, probabilities
from patent_spark.licensing.models.hazards import BoostedHazards, CompetingHazards, HistoryNetwork
from patent_spark.licensing.models.inputs import Inputs
from patent_spark.licensing.models.networks import Linear, Network, Tower
from patent_spark.licensing.term import Window
from patent_spark.platform.files import check_format, write_json

FORMAT_VERSION = 4  # 3 has no curve for lapses
NETWORKS: dict[str, Any] = {
    n.__name__: n for n in (Linear, Tower, CompetingHazards, BoostedHazards)
}
INFERENCE_ROWS = {"cpu": 2048, "cuda": 32_768}  # what stays in the cache; what fills a GPU


def network_outputs(networks: list[Network], inputs: Inputs) -> np.ndarray:
    """The networks' outputs side by side, as float64."""
    device = next(networks[0].parameters()).device
    blocks, size = [], INFERENCE_ROWS[device.type]
    with torch.no_grad():
        for start in range(0, max(len(inputs), 1), size):
            block = inputs.rows(start, start + size).to(device)
            blocks.append(torch.cat([network.eval()(block) for network in networks], dim=1))
    return torch.cat(blocks).double().cpu().numpy()


@dataclass(frozen=True)
class Level:
    """What is added to log rates from each of some ascending days on; the first also before it."""

    days: Sequence[int] = (0,)
    shifts: Sequence[float] = (0.0,)

    def on(self, day: np.ndarray) -> np.ndarray:
        return np.take(self.shifts, np.maximum(np.searchsorted(self.days, day, "right") - 1, 0))


@dataclass(frozen=True)
class FittedModel:
    """Networks, and the curve that reads their outputs."""

    shape: InputShape
    networks: list[Network]
    curve: Curve
    level: Level = field(default_factory=Level)

    def __post_init__(self) -> None:
        for network in self.networks:
            network.end_training()

    @property
    def uses_history(self) -> bool:
        """Whether it takes the history, and so counts from the day on which that was taken."""
        return isinstance(self.networks[0], HistoryNetwork)

    def inputs(
        self,
        patents: pa.RecordBatch | pa.Table,
        history: History | None,
        origin: str,
        as_of: np.datetime64 | None = None,
    ) -> Inputs:
        """Featurised patents; if this model uses it, with their history as of then."""
        if not (self.uses_history and history):
            return Inputs.from_arrow(patents, self.shape)
        day, age = days_and_ages(history, patents, origin, as_of)
        values = history_features(history, Subjects.of(history, patents), day, age)
        return replace(Inputs.from_arrow(patents, self.shape, values), day=day)

    def predict(
        self, inputs: Inputs, window: Window | None = None, horizons: Iterable[str] = HORIZONS
    ) -> dict[str, np.ndarray]:
        """`p_1y`, `p_3y` and `p_5y` from the origin, or from the day of a `window`."""
        outputs = network_outputs(self.networks, inputs)
        if inputs.day is not None:
            outputs += self.level.on(inputs.day)[:, None]
        if window is not None:
            return self._within(window, outputs, horizons)
        origin, no_end = np.full(len(inputs), -1), np.full(len(inputs), np.inf)
        chances = probabilities(self.curve, outputs, origin, no_end, horizons)
        return chances | self.curve.extras(outputs)

    def _within(
        self, window: Window, outputs: np.ndarray, horizons: Iterable[str]
    ) -> dict[str, np.ndarray]:
        passed = np.maximum(window.age, 0) * self.uses_history
        lapses: Iterable[tuple[np.ndarray, np.ndarray]] = ()
        if isinstance(self.curve, Anniversaries):
            with np.errstate(divide="ignore"):  # a fee that is paid rules its lapse out
                outputs = np.hstack([outputs, np.log(window.odds_factors)])
        elif window.lapse_chances is not None:
            lapses = zip(window.anniversaries.T - passed, window.lapse_chances.T, strict=True)
        days = window.age - passed, window.last_day - passed
        return probabilities(self.curve, outputs, *days, horizons, lapses)

    def to(self, device: torch.device) -> Self:
        for network in self.networks:
            network.to(device)
        return self

    def save(self, folder: Path) -> None:
        description = {
            "format_version": FORMAT_VERSION,
            "shape": asdict(self.shape),
            "networks": [[type(network).__name__, network.options] for network in self.networks],
            "curve": [type(self.curve).__name__, asdict(self.curve)],
            "level": asdict(self.level),
        }
        write_json(folder / "model.json", description)
        weights = nn.ModuleList(self.networks).state_dict()
        (folder / "weights.safetensors").write_bytes(save(weights))

    @classmethod
    def load(cls, folder: Path) -> Self:
        description = json.loads((folder / "model.json").read_text())
        check_format(description, FORMAT_VERSION, folder)
        shape = InputShape(**description["shape"])
        networks = [NETWORKS[kind](shape, **options) for kind, options in description["networks"]]
        nn.ModuleList(networks).load_state_dict(load((folder / "weights.safetensors").read_bytes()))
        kind, parameters = description["curve"]
        return cls(shape, networks, CURVES[kind](**parameters), Level(**description["level"]))

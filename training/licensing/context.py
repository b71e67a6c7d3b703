"""What a model's `fit` is given on each worker."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch

from patent_spark.licensing.features.featuriser import InputShape
from patent_spark.licensing.models.networks import Tower
from patent_spark.platform.hardware import best_device
from patent_spark.settings import Settings
from training.distributed.launch import report
from training.distributed.process_group import ProcessGroup
from training.licensing.data import Reading, Split
from training.licensing.origin_sample import OriginSample

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


@dataclass(frozen=True)
class TrainingContext:
    """The data, settings and ranks; and `history`, in which a model notes its progress."""

    settings: Settings
    shape: InputShape
    process_group: ProcessGroup
    train: Split
    validation: Split
    features: Callable[[], DataFrame] | None = None  # for a model that is fitted `ON_SPARK`
    origin_sample: OriginSample | None = None  # for one that `USES_HISTORY`
    checkpoints: Path | None = None
    history: list[dict[str, Any]] = field(default_factory=list)

    @cached_property
    def device(self) -> torch.device:
        return best_device(self.process_group.local_rank)

    @cached_property
    def days(self) -> int:
        """One more than the longest duration."""
        return 1 + max(int(s.labels.duration_days.max()) for s in (self.train, self.validation))

    def read_as(self, reading: Reading) -> TrainingContext:
        """The same context, with both splits decoded another way."""
        train, validation = (replace(s, reading=reading) for s in (self.train, self.validation))
        return replace(self, train=train, validation=validation)

    def new_tower(self, heads: int, variant: int = 0) -> Tower:
        """A network of the configured size, with the same weights on every worker."""
        torch.manual_seed(self.settings.train.seed + variant)
        return Tower(self.shape, heads, **self.settings.network.model_dump())

    def note(self, part: str, step: int, **metrics: float) -> None:
        """Keep and show the metrics of one epoch or iteration of `part`, such as `dnn_3y`."""
        self.history.append({"part": part, "step": step, **metrics})
        losses = {name: value for name, value in metrics.items() if name.endswith("loss")}
        shown = ", ".join(f"{name.replace('_', ' ')} {value:.6g}" for name, value in losses.items())
        report(self.process_group, f"    {part} {step}: {shown}")

"""A network's training state, saved now and then so that a rerun goes on from there."""

import json
import time

import torch
from safetensors.torch import load, save
from torch import nn

from patent_spark.platform.files import write_bytes
from training.distributed.launch import report
from training.licensing.context import TrainingContext
from training.licensing.optimiser import DistributedAdam


class Checkpoint:
    """One file a part, in a folder of the study: other data, settings or code never find it."""

    def __init__(
        self, context: TrainingContext, part: str, modules: nn.Module, optimiser: DistributedAdam
    ) -> None:
        self._context, self._part, self._modules, self._optimiser = (
            context,
            part,
            modules,
            optimiser,
        )
        self._path = context.checkpoints / f"{part}.safetensors" if context.checkpoints else None
        self._started = self._saved = time.monotonic()
        self.best: dict[str, torch.Tensor] = {}

    def resume(self) -> list[float]:
        """Load the saved state, if any. Returns the validation loss of each epoch that is done."""
        if self._path is None or not self._path.exists():
            return []
        groups: dict[str, dict[str, torch.Tensor]] = {}
        for key, values in load(self._path.read_bytes()).items():
            group, name = key.split("/")
            groups.setdefault(group, {})[name] = values
        self._modules.load_state_dict(groups["weights"])
        self._optimiser.restore(groups["optimiser"])
        self.best = groups["best"]
        history = json.loads(groups["history"]["json"].numpy().tobytes())
        self._context.history.extend(history)
        report(self._context.process_group, f"    {self._part}: going on from epoch {len(history)}")
        return [entry["validation_loss"] for entry in history]

    def keep_as_best(self) -> None:
        self.best = {name: values.clone() for name, values in self._modules.state_dict().items()}

    def save_if_due(self, last: bool) -> None:
        """After `checkpoint.seconds`; and after the last epoch of a part that took that long."""
        waited = time.monotonic() - (self._started if last else self._saved)
        context = self._context
        if (
            self._path is None
            or context.process_group.rank
            or waited < context.settings.checkpoint.seconds
        ):
            return
        history = json.dumps([entry for entry in context.history if entry["part"] == self._part])
        groups = {
            "weights": self._modules.state_dict(),
            "optimiser": self._optimiser.state(),
            "best": self.best,
            "history": {"json": torch.frombuffer(bytearray(history.encode()), dtype=torch.uint8)},
        }
        tensors = {
            f"{group}/{name}": values.to("cpu", copy=True)
            for group, members in groups.items()
            for name, values in members.items()
        }
        write_bytes(self._path, save(tensors))
        self._saved = time.monotonic()

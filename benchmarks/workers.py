"""DeepSurv at the paper's sizes: one worker on one core, two on a core each, and torch's DDP."""

import os
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch

from benchmarks.common import (
    PAPER_NETWORK,
    PAPER_SHAPE,
    fitting_for,
    simulated_features,
    timed,
)
from benchmarks.plain_torch import (
    PlainNetwork,
    batches,
    cox_loss,
    descend,
    in_memory,
    mixed_precision,
)
from patent_spark.platform.console import say, say_table
from patent_spark.platform.tables import Table
from patent_spark.platform.workspace import Workspace
from training.distributed.launch import Workers
from training.distributed.process_group import ProcessGroup
from training.licensing.loop import train_network
from training.licensing.objectives import CoxObjective

BATCH, ROUNDS = 4096, 5
EPOCHS, TIMED = 10, slice(1, 7)  # the last epochs have nothing left to read ahead
SETTINGS = (
    *PAPER_NETWORK,
    f"train.batch_size={BATCH}",
    f"train.max_epochs={EPOCHS}",
    f"train.patience={EPOCHS}",
)
Trainer = Callable[[Table, ProcessGroup], float]


def main() -> None:
    os.environ["PYTHONPATH"] = str(Path(__file__).parents[1])  # the ranks import this package
    trainers: dict[str, tuple[str, Trainer]] = {
        "Horovod": ("horovod", ours),
        "The torch backend": ("torch", ours),
        "Plain PyTorch with DDP": ("torch", ddp),
        "Two that never exchange anything": ("horovod", apart),
    }
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        table = simulated_features(Path(scratch, "features"), 400_000, PAPER_SHAPE, 0.015)
        for name, (backend, trainer) in trainers.items():
            workers = Workers(Workspace(scratch), backend, count=2)
            alone, together = workers.run(partial(by_turns, table, trainer))
            least, middle, most = (f"{r:.2f}" for r in np.quantile(together / alone, [0, 0.5, 1]))
            speeds = (round(np.median(speed)) for speed in (together, alone))
            rows.append((name, *speeds, middle, f"{least}-{most}"))
    say(f"Simulated features, {BATCH} rows a step, {ROUNDS} rounds:")
    say_table([("Two workers", "Rows/s", "Ours on one core", "Times", "Range"), *rows])


def by_turns(table: Table, trainer: Trainer, process_group: ProcessGroup) -> np.ndarray:
    """Rows a second of one worker and of two, by turns, since a machine's speed drifts."""
    cores, speeds = os.sched_getaffinity(0), []
    for _ in range(ROUNDS):
        os.sched_setaffinity(0, [min(cores)])  # and so of the reading thread that it starts
        alone = 0.0 if process_group.rank else ours(table, ProcessGroup())
        os.sched_setaffinity(0, sorted(cores)[: process_group.size])
        process_group.sum_array([0])
        speeds.append((alone, trainer(table, process_group)))
    return np.transpose(speeds)


def ours(table: Table, process_group: ProcessGroup) -> float:
    context = fitting_for(table, PAPER_SHAPE, SETTINGS, process_group)
    train_network(
        context, "deepsurv", context.new_tower(1), CoxObjective(process_group, context.days)
    )
    return float(np.median([epoch["rows_per_second"] for epoch in context.history[TIMED]]))


def apart(table: Table, process_group: ProcessGroup) -> float:
    """The machine's limit: each core trains a model of its own."""
    return float(process_group.sum_array([ours(table, ProcessGroup())])[0])


def ddp(table: Table, process_group: ProcessGroup) -> float:
    network = PlainNetwork(PAPER_SHAPE, 1, sparse=True)
    optimisers = network.sparse_optimisers(1e-3)
    parallel = torch.nn.parallel.DistributedDataParallel(network, gradient_as_bucket_view=True)
    stream = batches(
        in_memory(fitting_for(table, PAPER_SHAPE, (), process_group).validation),
        BATCH // process_group.size,
    )

    def step() -> None:
        *inputs, days, event = next(stream)
        with mixed_precision():
            outputs = parallel(*inputs)
        descend(cox_loss(outputs, days, event), optimisers)

    return BATCH / float(np.median([timed(step)[0] for _ in range(30)]))


if __name__ == "__main__":
    main()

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
    steady,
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
from patent_spark.settings.sections import TrainSettings
from training.distributed.launch import run_on_workers
from training.distributed.team import Team
from training.licensing.loop import train_network
from training.licensing.objectives import CoxObjective

Trainer = Callable[[Table, int, Team], float]
BATCHES = (4096, 16_384)  # the largest that is chosen by default, and one that exchanges less often


def main() -> None:
    os.environ["PYTHONPATH"] = str(Path(__file__).parents[1])  # the ranks import this package
    with tempfile.TemporaryDirectory() as scratch:
        workspace = Workspace(scratch)
        table = simulated_features(Path(scratch, "features"), 400_000, PAPER_SHAPE, 0.015)

        def on_two(backend: str, trainer: Trainer) -> list[float]:
            settings = TrainSettings(workers=2, backend=backend)
            return run_on_workers(workspace, settings, partial(each_batch, trainer, table))

        speeds = {
            "Two workers, Horovod": on_two("horovod", ours),
            "Two workers, torch backend": on_two("torch", ours),
            "Two workers, plain DDP": on_two("torch", ddp),
        }
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        torch.set_num_threads(1)
        alone = each_batch(ours, table, Team())
    say("Simulated features. Rows a second, and times those of one worker:")
    rows = [
        (name, *(f"{own:,.0f} ({own / one:.2f})" for own, one in zip(speed, alone, strict=True)))
        for name, speed in ({"One worker, one core": alone} | speeds).items()
    ]
    say_table([("Rows a step", *BATCHES), *rows])


def each_batch(trainer: Trainer, table: Table, team: Team) -> list[float]:
    return [trainer(table, batch, team) for batch in BATCHES]


def ours(table: Table, batch: int, team: Team) -> float:
    settings = (*PAPER_NETWORK, f"train.batch_size={batch}", "train.max_epochs=4")
    fitting = fitting_for(table, PAPER_SHAPE, settings, team)
    train_network(fitting, "deepsurv", fitting.new_tower(1), CoxObjective(team, fitting.days))
    return steady(fitting.history, "rows_per_second")


def ddp(table: Table, batch: int, team: Team) -> float:
    network = PlainNetwork(PAPER_SHAPE, 1, sparse=True)
    optimisers = network.sparse_optimisers(1e-3)
    parallel = torch.nn.parallel.DistributedDataParallel(network, gradient_as_bucket_view=True)
    stream = batches(
        in_memory(fitting_for(table, PAPER_SHAPE, (), team).validation), batch // team.size
    )

    def step() -> None:
        *inputs, days, event = next(stream)
        with mixed_precision():
            outputs = parallel(*inputs)
        descend(cox_loss(outputs, days, event), optimisers)

    return batch / float(np.median([timed(step)[0] for _ in range(15)]))


if __name__ == "__main__":
    main()

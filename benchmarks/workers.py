"""DeepSurv at the paper's sizes: one worker on one core, two on a core each, and torch's DDP."""

import os
import tempfile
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
from training.licensing.worker import fit_model

BATCH = 4096
SETTINGS = (*PAPER_NETWORK, f"train.batch_size={BATCH}", "train.max_epochs=4")


def main() -> None:
    os.environ["PYTHONPATH"] = str(Path(__file__).parents[1])  # the ranks import this package
    with tempfile.TemporaryDirectory() as scratch:
        workspace = Workspace(scratch)
        table = simulated_features(Path(scratch, "features"), 400_000, PAPER_SHAPE, 0.015)

        def on_two(backend: str, work: partial[float]) -> float:
            return run_on_workers(workspace, TrainSettings(workers=2, backend=backend), work)

        speeds = {
            "Two workers, Horovod": on_two("horovod", partial(ours, table)),
            "Two workers, torch backend": on_two("torch", partial(ours, table)),
            "Two workers, plain DDP": on_two("torch", partial(ddp, table)),
        }
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        torch.set_num_threads(1)
        alone = ours(table, Team())
    say(f"Simulated features, {BATCH} rows a step:")
    rows = [
        (name, round(speed), f"{speed / alone:.2f}")
        for name, speed in ({"One worker, one core": alone} | speeds).items()
    ]
    say_table([("Trainer", "Rows/s", "Times"), *rows])


def ours(table: Table, team: Team) -> float:
    fitting = fitting_for(table, PAPER_SHAPE, SETTINGS, team)
    fit_model(fitting, "deepsurv")
    return steady(fitting.history, "rows_per_second")


def ddp(table: Table, team: Team) -> float:
    network = PlainNetwork(PAPER_SHAPE, 1, sparse=True)
    optimisers = network.sparse_optimisers(1e-3)
    parallel = torch.nn.parallel.DistributedDataParallel(network, gradient_as_bucket_view=True)
    stream = batches(
        in_memory(fitting_for(table, PAPER_SHAPE, (), team).validation), BATCH // team.size
    )

    def step() -> None:
        *inputs, days, event = next(stream)
        with mixed_precision():
            outputs = parallel(*inputs)
        descend(cox_loss(outputs, days, event), optimisers)

    return BATCH / float(np.median([timed(step)[0] for _ in range(30)]))


if __name__ == "__main__":
    main()

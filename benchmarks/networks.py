"""DeepSurv and cure at the paper's sizes, beside the literal recipe, pycox and plain PyTorch."""

import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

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
    DEVICE,
    PlainNetwork,
    batches,
    cox_loss,
    descend,
    in_memory,
    mixed_precision,
)
from patent_spark.licensing.models.fitted import FittedModel, network_outputs
from patent_spark.platform.console import say, say_table
from patent_spark.platform.hardware import has_fast_bfloat16
from training.distributed.process_group import ProcessGroup
from training.licensing import loop
from training.licensing.context import TrainingContext
from training.licensing.data import Labels
from training.licensing.models.cure import CureLikelihood
from training.licensing.risk_sets import partial_likelihood
from training.licensing.worker import fit_model

RACE_ROWS, RACE_OWNERS, RACE_SECONDS = 300_000, 16_000, 30
RATE, PEER_BATCH, STEPS_BETWEEN_LOOKS = 5e-4, 2048, 15
Curve = list[tuple[float, float]]  # seconds of training, validation loss


def main() -> None:
    say(f"Simulated features on {DEVICE}. bfloat16 in hardware: {has_fast_bfloat16(DEVICE)}")
    with tempfile.TemporaryDirectory() as scratch:
        throughput(Path(scratch, "throughput"))
        race(Path(scratch, "race"))


def throughput(folder: Path) -> None:
    """Rows that pass through the network. Sampling the censored rows is not counted as speed."""
    table = simulated_features(folder, 400_000, PAPER_SHAPE, 0.015)
    rows = [("Model", "Rows/s", "Waiting", "Literal recipe", "Times", "Plain, in memory")]
    for name in ("deepsurv", "cure"):
        context = fitting_for(
            table, PAPER_SHAPE, [*PAPER_NETWORK, "train.batch_size=4096", "train.max_epochs=4"]
        )
        model = fit_model(context, name)
        ours, peer = steady(context.history, "rows_per_second"), _literal_speed(context, name)
        waiting = f"{steady(context.history, 'waiting_share'):.1%}"
        plain = f"{_plain_speed(context):,.0f}" if name == "deepsurv" else ""
        rows.append((name, f"{ours:,.0f}", waiting, f"{peer:,.0f}", f"{ours / peer:.1f}", plain))
    say_table(rows)
    _scoring(context, model)


def _scoring(context: TrainingContext, model: FittedModel) -> None:
    """Both from rows in the host's memory to outputs there, in float32."""
    inputs, plain = next(context.train.chunks()).inputs, PlainNetwork(PAPER_SHAPE, 2, False).eval()
    dense = torch.cat([inputs.numbers, inputs.text.float()], dim=1)
    rows = (dense, inputs.cpc.ids[:, None], inputs.assignees.ids[:, None])

    @torch.no_grad()
    def peer() -> torch.Tensor:
        blocks = zip(*(column.split(8192) for column in rows), strict=True)
        return torch.cat([plain(*(part.to(DEVICE) for part in block)) for block in blocks]).cpu()

    ours, theirs = (
        len(inputs) / min(timed(work)[0] for _ in range(4))
        for work in (lambda: network_outputs(model.networks, inputs), peer)
    )
    say(f"  Scoring: {ours:,.0f} rows/s; plain PyTorch {theirs:,.0f}; {ours / theirs:.1f} times")


def _plain_speed(context: TrainingContext) -> float:
    train_a_while = _plain(context, in_memory(context.validation), 4096)[1]
    return 4096 * STEPS_BETWEEN_LOOKS / min(timed(train_a_while)[0] for _ in range(3))


def _literal_speed(context: TrainingContext, name: str) -> float:
    network, likelihood = (
        PlainNetwork(PAPER_SHAPE, 1 + (name == "cure"), False),
        CureLikelihood(7000, (20, 50)).to(DEVICE),
    )
    parameters = [*network.parameters(), *likelihood.parameters()]
    adam = torch.optim.Adam(parameters, 1e-4, weight_decay=1e-4)
    stream = batches(in_memory(context.validation), 256)

    def step() -> None:
        *inputs, days, event = next(stream)
        outputs = network(*inputs)
        if name == "cure":
            waited = days.cpu().numpy()
            labels = Labels(event.cpu().numpy() > 0, waited, waited, np.ones(256))
            descend(likelihood(outputs, labels)[0] / 256, [adam])
        else:
            descend(cox_loss(outputs, days, event), [adam])

    return 256 / float(np.median([timed(step)[0] for _ in range(15)]))


def race(folder: Path) -> None:
    """Training seconds until each reaches the worst of their best validation losses."""
    shape = replace(PAPER_SHAPE, assignees=RACE_OWNERS)
    table = simulated_features(folder, RACE_ROWS, shape, 0.015)
    context = fitting_for(
        table,
        shape,
        [
            *PAPER_NETWORK,
            f"train.learning_rate={RATE}",
            "train.batch_size=1024",
            "train.patience=3",
            "train.weight_decay=2e-3",
        ],
    )
    training, held_out = in_memory(context.train), in_memory(context.validation)

    def loss_of(network: torch.nn.Module) -> float:
        with torch.no_grad():
            risk = network.eval()(*held_out[:3])[:, 0].double().cpu().numpy()
        network.train()
        fit = partial_likelihood(risk, context.validation.labels, ProcessGroup(), context.days)
        return fit.loss / fit.events

    curves = {
        "patent-spark": _our_curve(context),
        "PyTorch, sparse, bfloat16": _peer_curve(*_plain(context, training), loss_of),
        "pycox": _peer_curve(*_pycox(context, training), loss_of),
    }
    target = max(min(loss for _, loss in curve) for curve in curves.values())
    say(f"DeepSurv on {RACE_ROWS:,} rows, to a validation loss of {target:.4f}:")
    rows = [
        (
            name,
            f"{next(s for s, loss in curve if loss <= target):.1f}",
            f"{min(c[1] for c in curve):.4f}",
        )
        for name, curve in curves.items()
    ]
    say_table([("Trainer", "Seconds", "Best loss"), *rows])


def _our_curve(context: TrainingContext) -> Curve:
    curve: Curve = []
    resumed = time.perf_counter()

    def look(context: TrainingContext, network: loop.Trainable, _: object) -> float:
        nonlocal resumed
        seconds = time.perf_counter() - resumed + (curve[-1][0] if curve else 0)
        risk = context.validation.outputs([network])[:, 0]
        fit = partial_likelihood(risk, context.validation.labels, ProcessGroup(), context.days)
        curve.append((seconds, fit.loss / fit.events))
        resumed = time.perf_counter()
        return curve[-1][1]

    with patch.object(loop, "validation_loss", look):
        fit_model(context, "deepsurv")
    return curve


def _peer_curve(
    network: torch.nn.Module,
    train_a_while: Callable[[], None],
    loss_of: Callable[[torch.nn.Module], float],
) -> Curve:
    curve: Curve = []
    seconds = 0.0
    while seconds < RACE_SECONDS:
        seconds += timed(train_a_while)[0]
        curve.append((seconds, loss_of(network)))
        if len(curve) - np.argmin([loss for _, loss in curve]) > 6:
            break
    return curve


def _plain(
    context: TrainingContext, rows: tuple[torch.Tensor, ...], batch: int = PEER_BATCH
) -> tuple[PlainNetwork, Callable[[], None]]:
    network, stream = PlainNetwork(context.shape, 1, sparse=True), batches(rows, batch)
    optimisers = network.sparse_optimisers(RATE)

    def train_a_while() -> None:
        for _ in range(STEPS_BETWEEN_LOOKS):
            *inputs, days, event = next(stream)
            with mixed_precision():
                outputs = network(*inputs)
            descend(cox_loss(outputs, days, event), optimisers)

    return network, train_a_while


def _pycox(
    context: TrainingContext, rows: tuple[torch.Tensor, ...]
) -> tuple[PlainNetwork, Callable[[], None]]:
    from pycox.models import CoxPH

    network = PlainNetwork(context.shape, 1, sparse=False)
    model = CoxPH(network, torch.optim.Adam(network.parameters(), RATE, fused=True))
    stream = batches(rows, PEER_BATCH * STEPS_BETWEEN_LOOKS)

    def train_a_while() -> None:
        *inputs, days, event = next(stream)
        model.fit(tuple(inputs), (days, event), PEER_BATCH, verbose=False)

    return network, train_a_while


if __name__ == "__main__":
    main()

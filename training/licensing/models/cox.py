"""The linear Cox model with an L2 penalty, by L-BFGS on the exact partial likelihood."""

from collections.abc import Callable, Iterable

import numpy as np
import torch
from scipy.optimize import OptimizeResult, minimize

from patent_spark.errors import UserError
from patent_spark.licensing.models.fitted import FittedModel
from patent_spark.licensing.models.networks import Linear
from training.licensing.calibration import proportional_hazards
from training.licensing.data import Batch, joined_labels
from training.licensing.fitting import Fitting
from training.licensing.risk_sets import PartialLikelihood, partial_likelihood

PENALTIES = (3000.0, 1000.0, 300.0, 100.0, 30.0, 10.0, 3.0, 1.0)
SAMPLE_RATIO = 8  # censored rows an event, for the curvature and for choosing the penalty
SEARCH_TOLERANCE = 1e-4
MEMORY_BYTES = 2 << 30  # a worker keeps its rows if they fit, and otherwise streams each pass

Rows = Callable[[], Iterable[Batch]]


def fit(fitting: Fitting) -> FittedModel:
    settings = fitting.settings.cox
    network = Linear(fitting.shape, settings.top_assignees)
    sample = list(fitting.train.chunks(SAMPLE_RATIO))
    solver = Solver(fitting, network, sample)
    penalty = settings.penalty or _best_penalty(fitting, solver, sample)
    del sample
    if settings.solver == "scikit-survival":
        _fit_in_memory(fitting, network, penalty)
    else:
        solver.solve(_all_rows(fitting), penalty, settings.tolerance, note=True)
    return proportional_hazards(fitting, network)


class Solver:
    """L-BFGS in coordinates that an estimate of the Hessian makes round, so few passes suffice."""

    def __init__(self, fitting: Fitting, network: Linear, sample: list[Batch]) -> None:
        self._fitting, self._network = fitting, network
        curvatures, self._axes = np.linalg.eigh(self._approximate_hessian(sample))
        self._curvatures = np.maximum(curvatures, 0)

    def likelihood(self, rows: Rows) -> PartialLikelihood:
        """At the network's present coefficients."""
        parts = [(self._network(inputs)[:, 0].numpy(), labels) for inputs, labels in rows()]
        log_risk = np.concatenate([part[0] for part in parts])
        labels, fitting = joined_labels([part[1] for part in parts]), self._fitting
        return partial_likelihood(
            log_risk, labels, fitting.team, fitting.days, fitting.settings.cox.ties
        )

    def solve(self, rows: Rows, penalty: float, tolerance: float, note: bool = False) -> None:
        """From the present coefficients, until no squared change in one exceeds `tolerance`."""
        beta = self._network.coefficients.numpy()
        start, previous = beta.copy(), beta.copy()
        # Every worker must take the same steps, though eigenvectors can differ between CPUs.
        own = self._axes / np.sqrt(self._curvatures + penalty)
        stretch = self._fitting.team.sum_array(own * (self._fitting.team.rank == 0))
        events, iteration = len(self._fitting.train.files.events), 0

        def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
            beta[:] = start + stretch @ point
            likelihood = self.likelihood(rows)
            gradient = self._weighted_sum(rows(), likelihood.gradient) + penalty * beta
            return likelihood.loss + penalty * (beta @ beta) / 2, gradient @ stretch

        def after_iteration(intermediate_result: OptimizeResult) -> None:
            nonlocal iteration
            iteration += 1
            if note:
                self._fitting.note("cox", iteration, train_loss=intermediate_result.fun / events)
            change, previous[:] = np.abs(beta - previous).max(), beta
            if change**2 < tolerance:
                raise StopIteration

        limits = {"maxiter": self._fitting.settings.cox.max_iterations, "ftol": 1e-15, "gtol": 1e-9}
        result = minimize(
            objective,
            0 * start,
            jac=True,
            method="L-BFGS-B",
            callback=after_iteration,
            options=limits | {"maxcor": 30},
        )
        beta[:] = start + stretch @ result.x

    def _weighted_sum(self, batches: Iterable[Batch], weights: np.ndarray) -> np.ndarray:
        total, done = torch.zeros_like(self._network.coefficients), 0
        for inputs, _ in batches:
            own = torch.from_numpy(weights[done : done + len(inputs)])
            total += self._network.weighted_sum(inputs, own)
            done += len(inputs)
        return self._fitting.team.sum_(total).numpy()

    def _approximate_hessian(self, sample: list[Batch]) -> np.ndarray:
        """Halfway between the Hessian at zero, which weighs rows alike, and that of the events."""
        files = self._fitting.train.files
        events = len(files.events)
        rate = events / (events + len(files.censored))
        weights = [(labels.event + rate * labels.weight) / 2 for _, labels in sample]
        centre = torch.from_numpy(self._weighted_sum(sample, np.concatenate(weights)) / events)
        hessian = torch.zeros(len(centre), len(centre), dtype=torch.float64)
        for (inputs, _), weight in zip(sample, weights, strict=True):
            rows = self._network.design(inputs).sub_(centre.float())
            rows *= torch.from_numpy(weight).float().sqrt().unsqueeze(1)
            hessian += rows.T @ rows
        return self._fitting.team.sum_(hessian).numpy()


def _best_penalty(fitting: Fitting, solver: Solver, sample: list[Batch]) -> float:
    """Relax the penalty for as long as the validation patents are better fitted."""
    held_out = list(fitting.validation.chunks(3 * SAMPLE_RATIO))
    losses: dict[float, float] = {}
    for step, penalty in enumerate(PENALTIES, start=1):
        solver.solve(lambda: sample, penalty, SEARCH_TOLERANCE)
        likelihood = solver.likelihood(lambda: held_out)
        losses[penalty] = likelihood.loss / likelihood.events
        fitting.note("cox_search", step, penalty=penalty, validation_loss=losses[penalty])
        if losses[penalty] > min(losses.values()):
            break
    return min(losses, key=losses.__getitem__)


def _all_rows(fitting: Fitting) -> Rows:
    row_bytes = 2 * fitting.shape.text + 100
    if len(fitting.train.labels.event) * row_bytes > MEMORY_BYTES * fitting.team.size:
        return fitting.train.chunks
    kept = list(fitting.train.chunks())
    return lambda: kept


def _fit_in_memory(fitting: Fitting, network: Linear, penalty: float) -> None:
    from sksurv.linear_model import CoxPHSurvivalAnalysis
    from sksurv.util import Surv

    labels, settings = fitting.train.labels, fitting.settings.cox
    if 8 * len(labels.event) * len(network.coefficients) > MEMORY_BYTES:
        raise UserError(
            f"cox.solver=scikit-survival holds all {len(labels.event):,} training rows in memory, "
            f"which would take over {MEMORY_BYTES >> 30} GiB. Use cox.solver=lbfgs."
        )
    own = torch.cat([network.design(inputs) for inputs, _ in fitting.train.chunks()])
    model = CoxPHSurvivalAnalysis(
        penalty, ties=settings.ties, n_iter=settings.max_iterations, tol=settings.tolerance
    )
    model.fit(
        fitting.team.gather(own).double().numpy(),
        Surv.from_arrays(labels.event, labels.duration_days),
    )
    network.coefficients.copy_(torch.from_numpy(model.coef_))

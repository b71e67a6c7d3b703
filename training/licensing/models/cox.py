"""The linear Cox model with an L2 penalty, by L-BFGS on the exact partial likelihood."""

from collections.abc import Callable, Iterable

import numpy as np
import torch
from scipy.linalg import solve_triangular
from scipy.optimize import OptimizeResult, minimize

from patent_spark.errors import UserError
from patent_spark.licensing.models.fitted import FittedModel
from patent_spark.licensing.models.networks import Linear
from training.licensing.batch_cache import BatchCache
from training.licensing.calibration import proportional_hazards
from training.licensing.context import TrainingContext
from training.licensing.data import Batch, joined_labels
from training.licensing.risk_sets import PartialLikelihood, partial_likelihood

PENALTIES = (3000.0, 1000.0, 300.0, 100.0, 30.0, 10.0, 3.0, 1.0)
SAMPLE_RATIO = 8  # censored rows an event, for the curvature and for choosing the penalty
SEARCH_TOLERANCE = 1e-4
ROUGH_ITERATIONS = 6  # on the sample, to get near enough for a better Hessian
CACHE_BYTES = 2 << 30  # a worker caches its rows if they fit, and otherwise streams each pass
DESIGN_BYTES = 2 << 30  # of the matrix that scikit-survival is given

Rows = Callable[[], Iterable[Batch]]


def fit(context: TrainingContext) -> FittedModel:
    settings = context.settings.cox
    network = Linear(context.shape, settings.top_assignees)
    solver, penalty = fit_on_sample(context, network, "cox")
    if settings.solver == "scikit-survival":
        _fit_in_memory(context, network, penalty)
    else:
        solver.update_hessian(observed_share=0)
        solver.solve(
            _all_rows(context), penalty, settings.tolerance, settings.max_iterations, note=True
        )
    return proportional_hazards(context, network)


def fit_on_sample(context: TrainingContext, network: Linear, part: str) -> tuple[Solver, float]:
    """Bring `network` near the optimum, and return its solver and the penalty."""
    sample = BatchCache(context.train.chunks(SAMPLE_RATIO))
    solver = Solver(context, network, sample)
    penalty = context.settings.cox.penalty or _best_penalty(context, solver, part)
    solver.solve(lambda: sample, penalty, SEARCH_TOLERANCE, ROUGH_ITERATIONS)
    return solver, penalty


class Solver:
    """L-BFGS in coordinates that an estimate of the Hessian makes round, so few passes suffice."""

    def __init__(self, context: TrainingContext, network: Linear, sample: BatchCache) -> None:
        self._context, self._network, self.sample = context, network, sample
        self.update_hessian(observed_share=0.5)

    def likelihood(self, rows: Rows) -> PartialLikelihood:
        """At the network's present coefficients."""
        parts = [(self._network(inputs)[:, 0].numpy(), labels) for inputs, labels in rows()]
        log_risk = np.concatenate([part[0] for part in parts])
        labels, context = joined_labels([part[1] for part in parts]), self._context
        return partial_likelihood(
            log_risk, labels, context.process_group, context.days, context.settings.cox.ties
        )

    def solve(
        self, rows: Rows, penalty: float, tolerance: float, iterations: int, note: bool = False
    ) -> None:
        """From the present coefficients, until no squared change in one exceeds `tolerance`."""
        beta = self._network.coefficients.numpy()
        start, previous = beta.copy(), beta.copy()
        # The Hessian was summed in float32, whose rounding the extra diagonal outweighs.
        ridge = torch.diag(penalty + 1e-4 * self._hessian.diagonal())
        own = torch.linalg.cholesky(self._hessian + ridge, upper=True).contiguous()
        # Every worker must take the same steps, though rounding can differ between CPUs.
        root = self._context.process_group.sum_(
            own * (self._context.process_group.rank == 0)
        ).numpy()
        events, iteration = len(self._context.train.files.events), 0

        def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
            beta[:] = start + solve_triangular(root, point, check_finite=False)
            likelihood = self.likelihood(rows)
            gradient = self._weighted_sum(rows(), likelihood.gradient) + penalty * beta
            slope = solve_triangular(root, gradient, trans="T", check_finite=False)
            return likelihood.loss + penalty * (beta @ beta) / 2, slope

        def after_iteration(intermediate_result: OptimizeResult) -> None:
            nonlocal iteration
            iteration += 1
            if note:
                self._context.note("cox", iteration, train_loss=intermediate_result.fun / events)
            change, previous[:] = np.abs(beta - previous).max(), beta
            if change**2 < tolerance:
                raise StopIteration

        limits = {"maxiter": iterations, "ftol": 1e-15, "gtol": 1e-9}
        result = minimize(
            objective,
            0 * start,
            jac=True,
            method="L-BFGS-B",
            callback=after_iteration,
            options=limits | {"maxcor": 30},
        )
        beta[:] = start + solve_triangular(root, result.x, check_finite=False)

    def _weighted_sum(self, batches: Iterable[Batch], weights: np.ndarray) -> np.ndarray:
        total, done = torch.zeros_like(self._network.coefficients), 0
        for inputs, _ in batches:
            own = torch.from_numpy(weights[done : done + len(inputs)])
            total += self._network.weighted_sum(inputs, own)
            done += len(inputs)
        return self._context.process_group.sum_(total).numpy()

    def update_hessian(self, observed_share: float) -> None:
        """The sample's covariance, each row weighted by the events expected of it.

        That is the Hessian but for the drift of the risk sets' means. Far from the optimum, a share
        of the observed events in the weights anticipates it.
        """
        residuals = self.likelihood(lambda: self.sample).gradient
        weights = (
            np.concatenate([labels.event for _, labels in self.sample])
            + (1 - observed_share) * residuals
        )
        events = len(self._context.train.files.events)
        centre = torch.from_numpy(self._weighted_sum(self.sample, weights) / events).float()
        hessian = torch.zeros(len(centre), len(centre), dtype=torch.float64)
        roots = torch.from_numpy(weights).float().sqrt().split([len(i) for i, _ in self.sample])
        for (inputs, _), root in zip(self.sample, roots, strict=True):
            rows = self._network.design(inputs).sub_(centre).mul_(root.unsqueeze(1))
            hessian += rows.T @ rows
        self._hessian = self._context.process_group.sum_(hessian)


def _best_penalty(context: TrainingContext, solver: Solver, part: str) -> float:
    """Relax the penalty for as long as the validation patents are better fitted."""
    held_out = BatchCache(context.validation.chunks(3 * SAMPLE_RATIO))
    losses: dict[float, float] = {}
    for step, penalty in enumerate(PENALTIES, start=1):
        solver.solve(
            lambda: solver.sample, penalty, SEARCH_TOLERANCE, context.settings.cox.max_iterations
        )
        likelihood = solver.likelihood(lambda: held_out)
        losses[penalty] = likelihood.loss / likelihood.events
        context.note(f"{part}_search", step, penalty=penalty, validation_loss=losses[penalty])
        if losses[penalty] > min(losses.values()):
            break
    return min(losses, key=losses.__getitem__)


def _all_rows(context: TrainingContext) -> Rows:
    row_bytes = 2 * context.shape.text + 100
    if len(context.train.labels.event) * row_bytes > CACHE_BYTES * context.process_group.size:
        return context.train.chunks
    kept = BatchCache(context.train.chunks())
    return lambda: kept


def _fit_in_memory(context: TrainingContext, network: Linear, penalty: float) -> None:
    from sksurv.linear_model import CoxPHSurvivalAnalysis
    from sksurv.util import Surv

    labels, settings = context.train.labels, context.settings.cox
    if 8 * len(labels.event) * len(network.coefficients) > DESIGN_BYTES:
        raise UserError(
            f"cox.solver=scikit-survival holds all {len(labels.event):,} training rows in memory, "
            f"which would take over {DESIGN_BYTES >> 30} GiB. Use cox.solver=lbfgs."
        )
    own = torch.cat([network.design(inputs) for inputs, _ in context.train.chunks()])
    model = CoxPHSurvivalAnalysis(
        penalty, ties=settings.ties, n_iter=settings.max_iterations, tol=settings.tolerance
    )
    model.fit(
        context.process_group.gather(own).double().numpy(),
        Surv.from_arrays(labels.event, labels.duration_days),
    )
    network.coefficients.copy_(torch.from_numpy(model.coef_))

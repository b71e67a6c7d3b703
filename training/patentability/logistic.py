"""L2-regularised logistic regression over blocks of columns, dense or sparse."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from patent_spark.patentability.inputs import Columns

# Only so that rows with a single outcome give a finite intercept.
INTERCEPT_PENALTY = 1e-4
Penalty = float | np.ndarray  # of a block, or of each of its columns
Fit = tuple[float, list[np.ndarray]]


def log_loss(margins: np.ndarray, granted: np.ndarray) -> float:
    """Summed over the rows, from log odds."""
    return float(np.logaddexp(0, margins).sum() - margins @ granted)


def fit_logistic(
    blocks: Sequence[Columns],
    granted: np.ndarray,
    penalties: Sequence[Penalty],
    rows: np.ndarray | None = None,
    start: Fit | None = None,
) -> Fit:
    """The intercept and each block's weights.

    They minimise the summed log loss plus, for each block, half its penalty times its squared
    weights. A penalty is scikit-learn's 1/C. Only the rows in the mask `rows` count.
    """
    used = np.ones(len(granted), bool) if rows is None else rows
    widths = [block.width for block in blocks]
    penalty = np.r_[INTERCEPT_PENALTY, *map(np.broadcast_to, penalties, widths, strict=False)]
    # Solving for weights in units of their curvature takes a third of the steps.
    squares = np.concatenate([[len(granted)], *(block.sums_of_squares() for block in blocks)])
    unit = (squares / 4 + penalty) ** -0.5

    def split(weights: np.ndarray) -> list[np.ndarray]:
        return np.split(weights[1:], np.cumsum(widths))[:-1]

    def objective(scaled: np.ndarray) -> tuple[float, np.ndarray]:
        weights = scaled * unit
        margin = np.full(len(granted), weights[0])
        for block, own in zip(blocks, split(weights), strict=True):
            margin += block.times(own)
        errors = (expit(margin) - granted) * used
        loss = log_loss(margin[used], granted[used]) + penalty @ weights**2 / 2
        slopes = np.concatenate(
            [[errors.sum()], *(block.transposed_times(errors) for block in blocks)]
        )
        return loss, (slopes + penalty * weights) * unit

    options = {"maxiter": 300, "ftol": 1e-8, "gtol": 1e-3}
    first = np.zeros(len(unit)) if start is None else np.r_[start[0], *start[1]] / unit
    found = minimize(objective, first, jac=True, method="L-BFGS-B", options=options)
    weights = found.x * unit
    return float(weights[0]), split(weights)

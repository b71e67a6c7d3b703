"""Linear Cox with 999 features: beside scikit-survival on 5,000 rows, and alone on 2.9M."""

import tempfile
from pathlib import Path

import numpy as np
import torch
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.util import Surv

from benchmarks.common import PAPER_SHAPE, fitting_for, simulated_features, timed
from patent_spark.licensing.models.networks import Linear
from patent_spark.platform.console import say
from training.licensing.worker import fit_model

PENALTY = 0.1


def main() -> None:
    say("Simulated features. Our times include streaming and the baseline hazard.")
    with tempfile.TemporaryDirectory() as scratch:
        small = simulated_features(Path(scratch, "small"), 5_000, PAPER_SHAPE, 0.2)
        context = fitting_for(small, PAPER_SHAPE, [f"cox.penalty={PENALTY}"])
        ours, model = timed(lambda: fit_model(context, "cox"))
        (network,), labels = model.networks, context.train.labels
        assert isinstance(network, Linear)
        design = torch.cat([network.design(chunk.inputs) for chunk in context.train.chunks()])
        outcomes = Surv.from_arrays(labels.event, labels.duration_days)
        peer, oracle = timed(
            lambda: CoxPHSurvivalAnalysis(PENALTY).fit(design.double().numpy(), outcomes)
        )
        gap = np.abs(network.coefficients.numpy() - oracle.coef_).max()
        say(
            f"  {tuple(design.shape)}: {ours:.2f} s; scikit-survival {peer:.1f} s, "
            f"{peer / ours:.0f} times as long; coefficients differ by at most {gap:.1e}"
        )
        large = simulated_features(Path(scratch, "large"), 2_900_000, PAPER_SHAPE, 0.015)
        context = fitting_for(large, PAPER_SHAPE, [f"cox.penalty={PENALTY}"])
        seconds, _ = timed(lambda: fit_model(context, "cox"))
        say(f"  (2900000, 999): {seconds:.0f} s for {len(context.history)} iterations")


if __name__ == "__main__":
    main()

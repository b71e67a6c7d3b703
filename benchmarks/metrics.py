"""The paired bootstrap beside a NumPy loop, and Harrell's C beside lifelines."""

from collections.abc import Callable
from functools import partial

import numpy as np
from lifelines.utils import concordance_index as lifelines_c_index

from benchmarks.common import timed
from patent_spark.platform.console import say
from training.metrics.bootstrap import bootstrap_recall
from training.metrics.concordance import concordance_index

PATENTS, RESAMPLES, LOOP_RESAMPLES = 624_129, 1_000, 25
ORDERS: dict[str, Callable] = {
    "sorting": np.argsort,
    "partitioning": partial(np.argpartition, kth=-(PATENTS // 10)),
}


def main() -> None:
    say("Simulated scores.")
    rng = np.random.default_rng(0)
    risk = rng.normal(size=PATENTS)
    waited, follow_up = rng.exponential(200_000 / np.exp(risk)), rng.integers(1_400, 2_500, PATENTS)
    event, days = waited <= follow_up, np.minimum(waited, follow_up).astype(int)
    positives = np.array([event & (days <= horizon) for horizon in (365, 1095, 1825)])
    # Every model orders each horizon in its own way, which is the slowest case.
    scores = {str(model): risk + rng.normal(size=(3, PATENTS)) for model in range(4)}

    ours, recalls = timed(
        lambda: bootstrap_recall(scores, positives, [1, 5, 10, 20, 30], RESAMPLES, 42)
    )
    say(f"  Bootstrap at five values of K: {ours:.1f} s")
    at_ten = np.array([own[:, 2, :LOOP_RESAMPLES] for own in recalls.values()])
    for name, order in ORDERS.items():
        peer, plain = timed(numpy_loop, scores, positives, order)
        peer *= RESAMPLES / LOOP_RESAMPLES
        say(
            f"  NumPy loop at one K, by {name}: {peer:.0f} s "
            f"(from {LOOP_RESAMPLES} resamples), {peer / ours:.0f} times as long; recalls differ "
            f"by at most {np.abs(at_ten - plain).max():.0e}"
        )

    event, days, risk = event[:600_000], days[:600_000], risk[:600_000]
    ours, value = timed(lambda: concordance_index(event, days, risk))
    peer, expected = timed(lambda: lifelines_c_index(days, -risk, event))
    say(
        f"  Harrell's C: {ours:.3f} s; lifelines {peer:.2f} s, {peer / ours:.0f} times as long; "
        f"values differ by {abs(value - expected):.0e}"
    )


def numpy_loop(scores: dict[str, np.ndarray], positives: np.ndarray, order: Callable) -> np.ndarray:
    """Recall@10% as (models, horizons, resamples)."""
    rng, top = np.random.default_rng(42), PATENTS // 10
    recalls = np.empty((len(scores), len(positives), LOOP_RESAMPLES))
    for resample in range(LOOP_RESAMPLES):
        rows = rng.integers(0, PATENTS, PATENTS)
        for horizon, hits in enumerate(positives[:, rows]):
            for model, score in enumerate(scores.values()):
                best = order(score[horizon][rows])[-top:]
                recalls[model, horizon, resample] = hits[best].sum() / hits.sum()
    return recalls


if __name__ == "__main__":
    main()

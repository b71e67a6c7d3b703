"""How near each model comes to the true probabilities of 150,000 simulated patents.

Also with two workers, and at the paper's sizes by the fast recipe and by the literal one.
"""

import argparse
import tempfile
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.common import PAPER_NETWORK, quietly
from patent_spark.licensing.horizons import HORIZONS
from patent_spark.licensing.study import Study
from patent_spark.platform.console import say, say_table
from patent_spark.platform.workspace import Workspace
from patent_spark.settings import Settings, load_settings
from patent_spark.settings.loading import flat_settings
from training.metrics.recall import recall_at

TWO = "train.models=deepsurv,cure"
LITERAL = [
    f"{key}={value}".replace("None", "null")
    for key, value in flat_settings(load_settings("paper")).items()
    if key.startswith(("train.", "cure.", "network."))
]
RECIPES = {
    "defaults": [],
    "two workers": ["train.workers=2"],
    "paper's sizes, fast": [
        *PAPER_NETWORK,
        TWO,
        "train.batch_size=1024",
        "train.learning_rate=5e-4",
    ],
    "paper's sizes, literal": [*LITERAL, TWO, "train.patience=2"],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--patents", type=int, default=150_000)
    parser.add_argument("--recipes", nargs="+", choices=RECIPES, default=list(RECIPES))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        corpus, workspace = Path(scratch, "corpus"), Workspace(Path(scratch, "workspace"))
        # The defaults were chosen on another seed.
        sizes = [f"simulate.patents={arguments.patents}", "simulate.seed=7"]
        quietly(workspace, "simulate", corpus, settings=sizes)
        rows = []
        for recipe in arguments.recipes:
            settings = [*RECIPES[recipe], "evaluate.resamples=20", "answers.patents=0"]
            quietly(workspace, "run", corpus, "--defaults", settings=settings)
            rows += [(recipe, *row) for row in against_truth(workspace, corpus)]
    say(f"{arguments.patents:,} simulated patents:")
    say_table([HEADER, *rows])


HEADER = (
    "Recipe",
    "Model",
    "Predicted/true 1y 3y 5y",
    "Recall@10% 3y",
    "Of oracle",
    "Expected",
    "Seconds",
)


def against_truth(workspace: Workspace, corpus: Path) -> list[tuple[str, ...]]:
    """`Expected` is the share of the oracle's recall with the luck of the events averaged out."""
    found, rows = recalls(workspace, corpus), []
    for name, about in Study.current(workspace, Settings()).models.items():
        own, oracle = found[name], found["oracle"]
        ratios = " ".join(f"{own[h] / oracle[h]:.2f}" for h in HORIZONS)
        shares = (own["seen"], own["seen"] / oracle["seen"], own["expected"] / oracle["expected"])
        rows.append((name, ratios, *(f"{s:.1%}" for s in shares), f"{about.train_seconds:.1f}"))
    return rows


def recalls(workspace: Workspace, corpus: Path) -> dict[str, dict[str, float]]:
    """For each model and the oracle: Recall@10% in 3 years, and mean probabilities."""
    test = workspace.table("survival").query("SELECT * FROM t WHERE split = 'test'").to_pandas()
    truth = pd.read_parquet(corpus / "truth.parquet")
    test = test.merge(truth)
    oracle = truth.rename(columns=lambda name: name.removeprefix("true_")).assign(model="oracle")
    predictions = workspace.table("predictions").query("SELECT * FROM t").to_pandas()
    found: dict[str, dict[str, Any]] = {}
    for name, predicted in pd.concat([predictions, oracle]).groupby("model"):
        own = test.merge(predicted)
        positive = (own.event & (own.duration_days <= 1095)).to_numpy()
        found[name] = {horizon: own[f"p_{horizon}"].mean() for horizon in HORIZONS} | {
            "seen": recall_at(own.p_3y.to_numpy(), positive, 10),
            "expected": own.nlargest(len(own) // 10, "p_3y").true_p_3y.sum() / own.true_p_3y.sum(),
        }
    return found


if __name__ == "__main__":
    main()

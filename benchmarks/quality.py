"""How near each model comes to the true probabilities of 150,000 simulated patents.

Also with two workers, and at the paper's sizes by the fast recipe and by the literal one.
"""

import argparse
import contextlib
import io
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import PAPER_NETWORK
from jobs.cli import main as patent_spark
from patent_spark.licensing.study import Study
from patent_spark.platform.console import say, say_table
from patent_spark.platform.workspace import Workspace
from patent_spark.settings import load_settings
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

        def run(*command: str | Path, settings: list[str]) -> None:
            options = [f"--workspace={workspace.root}", *(f"--set={pair}" for pair in settings)]
            with contextlib.redirect_stdout(io.StringIO()):
                assert patent_spark([*map(str, command), *options]) == 0

        # The defaults were chosen on another seed.
        run(
            "simulate",
            corpus,
            settings=[f"simulate.patents={arguments.patents}", "simulate.seed=7"],
        )
        rows = []
        for recipe in arguments.recipes:
            run("run", corpus, settings=[*RECIPES[recipe], "evaluate.resamples=20"])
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
    test = workspace.table("survival").query("SELECT * FROM t WHERE split = 'test'").to_pandas()
    test = test.merge(pd.read_parquet(corpus / "truth.parquet"))
    predictions = workspace.table("predictions").query("SELECT * FROM t").to_pandas()
    rows = []
    for name, about in Study.latest(workspace).models.items():
        own = test.merge(predictions[predictions.model == name])
        positive = (own.event & (own.duration_days <= 1095)).to_numpy()
        recall, oracle = (recall_at(own[c].to_numpy(), positive, 10) for c in ("p_3y", "true_p_3y"))
        mass = [own.nlargest(len(own) // 10, c).true_p_3y.sum() for c in ("p_3y", "true_p_3y")]
        ratios = " ".join(
            f"{own[f'p_{h}'].mean() / own[f'true_p_{h}'].mean():.2f}" for h in ("1y", "3y", "5y")
        )
        shares = (f"{share:.1%}" for share in (recall, recall / oracle, np.divide(*mass)))
        rows.append((name, ratios, *shares, f"{about['train_seconds']:.1f}"))
    return rows


if __name__ == "__main__":
    main()

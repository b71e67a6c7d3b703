"""The models that look back beside the paper's four, and the candidates beside a simple rule.

On simulated owners whose appetite drifts by more or less, and on real sales and pledges.
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.candidates import back_test
from benchmarks.common import quietly, real_data
from benchmarks.quality import HEADER, against_truth, recalls
from patent_spark.licensing.study import report_folder
from patent_spark.platform.console import say, say_table
from patent_spark.platform.workspace import Workspace

OLD, NEW = ("cox", "dnn", "deepsurv", "cure"), ("boosted", "deephit")
CORPORA = ((0, 0.04), (1, 0.04), (2, 0.04), (1, 0.12))  # drift, and the share licensed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--patents", type=int, default=150_000)
    arguments = parser.parse_args()
    for drift, rate in CORPORA:
        with tempfile.TemporaryDirectory() as scratch:
            simulated(Path(scratch), arguments.patents, drift, rate)
    if energy := real_data("us_energy"):
        with tempfile.TemporaryDirectory() as scratch:
            real(energy, Workspace(scratch))


def simulated(folder: Path, patents: int, drift: float, rate: float) -> None:
    corpus, workspace = folder / "corpus", Workspace(folder / "workspace")
    # The models were settled on another seed.
    sizes = [f"simulate.patents={patents}", f"simulate.drift={drift}", "simulate.seed=7"]
    quietly(workspace, "simulate", corpus, settings=[*sizes, f"simulate.license_rate={rate}"])
    quietly(workspace, "run", corpus, "--defaults", settings=["answers.patents=0"])
    say(f"{patents:,} simulated patents, drift {drift:g}, {rate:.0%} licensed:")
    say_table([HEADER[1:], *against_truth(workspace, corpus)])
    found = recalls(workspace, corpus)
    for way in ("seen", "expected"):
        old, new = (max(found[name][way] for name in names) for names in (OLD, NEW))
        oracle = found["oracle"][way]
        say(
            f"  Recall@10% in 3 years, {way}: best of four {old:.1%}, best new {new:.1%}, oracle "
            f"{oracle:.1%}; {(new - old) / (oracle - old):.0%} of the gap closed"
        )
    _say_difference(workspace)
    if (drift, rate) == CORPORA[1]:
        back_test(workspace, "2019-12-31")


def real(energy: Path, workspace: Workspace) -> None:
    for event in ("security_interest", "sale"):
        settings = [f"label.event={event}", "split.test_from=2018-01-01", "answers.patents=0"]
        quietly(workspace, "run", energy, "--defaults", settings=settings)
        metrics = _metrics(workspace)
        events = {split: counts["events"] for split, counts in metrics["data"]["splits"].items()}
        say(f"Real energy patents, {event}; events {events}, {metrics['horizons']['3y']}:")
        rows = [
            (
                name,
                *(f"{f[f'recall_at_10_3y{end}']:.0%}" for end in ("", "_owner_low", "_owner_high")),
                f"{f['c_index']:.2f}",
            )
            for name, f in (metrics["models"] | metrics["baselines"]).items()
        ]
        say_table([("Model", "Recall@10% 3y", "From", "To", "C-index"), *rows])
        _say_difference(workspace)
    back_test(workspace, "2018-12-31")


def _say_difference(workspace: Workspace) -> None:
    metrics = _metrics(workspace)
    old, new = (
        max(names, key=lambda n: metrics["models"][n]["recall_at_10_3y"]) for names in (OLD, NEW)
    )
    pair = next(p for p in metrics["pairwise"] if (p["first"], p["second"]) == (old, new))
    high, low = -100 * np.array(pair["owners"]["interval"])
    say(
        f"  {new} less {old}, over all horizons: {-100 * pair['difference']:+.1f} points "
        f"({low:+.1f} to {high:+.1f} by owner). Chosen on validation: {metrics['best_model']}"
    )


def _metrics(workspace: Workspace) -> dict:
    return json.loads((report_folder(workspace) / "metrics.json").read_text())


if __name__ == "__main__":
    main()

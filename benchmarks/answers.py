"""Comparables beside an exact search, and `rank` by the command line, on a scored workspace."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.common import COMMAND, timed
from patent_spark.answers import Answers
from patent_spark.answers.market import COMPARABLES, Market
from patent_spark.catalogue.reader import Catalogue
from patent_spark.platform.console import say
from patent_spark.platform.workspace import Workspace

QUERIES, PORTFOLIO = 500, 10_000


def measure(workspace: Workspace) -> None:
    answers, rng = Answers(workspace), np.random.default_rng(0)
    catalogue = Catalogue.open(workspace)
    assert catalogue
    keys = catalogue.column("SELECT key FROM records.patents ORDER BY key")
    licensed = catalogue.column("SELECT DISTINCT key FROM scores.deals WHERE is_event")
    patents = rng.choice(np.setdiff1d(keys, licensed), QUERIES, replace=False)
    seconds, found = zip(*(timed(answers.patent, str(key)) for key in patents), strict=True)
    market = Market(catalogue, "scores")
    pool, vectors = (market.queries(some).vectors for some in (licensed, patents))
    exact = [
        timed(lambda v: np.argpartition(-(pool @ v), COMPARABLES)[:COMPARABLES], v) for v in vectors
    ]
    recall = np.mean(
        [
            np.isin(licensed[nearest], [int(c["comparable_id"]) for c in own["comparables"]]).mean()
            for (_, nearest), own, vector in zip(exact, found, vectors, strict=True)
            if vector.any()
        ]
    )
    median, slow = 1000 * np.percentile(seconds, [50, 95])
    say(
        f"  One patent with its comparables and candidates: median {median:.1f} ms, 95th "
        f"percentile {slow:.1f} ms; recall {recall:.3f} among {len(licensed):,} licensed patents; "
        f"an exact search alone takes {1000 * np.median([took for took, _ in exact]):.1f} ms"
    )
    with tempfile.TemporaryDirectory() as scratch:
        portfolio = Path(scratch, "portfolio.txt")
        portfolio.write_text(
            "\n".join(f"US {key:,} B2" for key in rng.choice(keys, PORTFOLIO, False))
        )
        for ending in ("csv", "xlsx"):
            options = [f"--out={scratch}/ranked.{ending}", f"--workspace={workspace.root}"]
            command = [*COMMAND, "rank", portfolio, *options]
            took, _ = timed(subprocess.run, command, check=True, capture_output=True)
            say(f"  `rank` of {PORTFOLIO:,} patents to {ending}: {took:.1f} s")


if __name__ == "__main__":
    measure(Workspace(sys.argv[1]))

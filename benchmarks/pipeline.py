"""The whole job by the command line: each stage's time and memory, reruns, and the loaded model."""

import argparse
import os
import shutil
import subprocess
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from unittest.mock import patch
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pyarrow as pa

from benchmarks import answers
from benchmarks.common import COMMAND, timed
from benchmarks.duckdb_labels import count_events
from benchmarks.quality import HEADER, against_truth
from benchmarks.usage import run_watched, say_usage
from patent_spark.licensing import predictor
from patent_spark.licensing.study import Study
from patent_spark.platform.console import say, say_table
from patent_spark.platform.tables import Table
from patent_spark.platform.workspace import Workspace
from patent_spark.settings import Settings
from patent_spark.text.encoder import embed
from training.licensing.training_stage import training_summary


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[38_000, 380_000], help="patents")
    parser.add_argument("--keep", type=Path, help="work in this folder, and leave the files")
    parser.add_argument("--zipped", action="store_true", help="one run only, from zipped files")
    arguments = parser.parse_args()
    for size in arguments.sizes:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(arguments.keep or scratch, str(size)).resolve()
            corpus = simulated_corpus(size, folder / "corpus", arguments.zipped)
            say(f"{size:,} simulated patents, default settings:")
            if arguments.zipped:
                say_usage(run_watched(Workspace(folder / "workspace"), corpus))
            else:
                measure(size, corpus, folder)


def simulated_corpus(size: int, corpus: Path, zipped: bool) -> Path:
    """With `zipped`, each table is an archive of its own, as in the USPTO's downloads."""
    if not corpus.exists():
        sizes = [f"--set=simulate.patents={size}", "--set=simulate.license_rate=0.015"]
        subprocess.run([*COMMAND, "simulate", corpus, *sizes, "--set=simulate.seed=12"], check=True)
    for path in sorted(corpus.glob("*/*.?sv")) if zipped else ():
        with ZipFile(f"{path}.zip", "w", ZIP_DEFLATED, compresslevel=1) as archive:
            archive.write(path, path.name)
        path.unlink()
    return corpus


def measure(size: int, corpus: Path, folder: Path) -> None:
    workspace = Workspace(folder / "workspace")
    cache(corpus)
    with tempfile.TemporaryDirectory(dir=folder) as scratch, ProcessPoolExecutor(1) as apart:
        peer, events = timed(lambda: apart.submit(count_events, corpus, Path(scratch)).result())
    cache(corpus)
    usage = run_watched(workspace, corpus)
    say_usage(usage)
    say_table([HEADER[1:], *against_truth(workspace, corpus)])
    say(f"  Waiting for data, in the median epoch: {waiting_shares(workspace)}")
    say(f"  A rerun with nothing changed: {run_watched(workspace, corpus).total:.1f} s")
    time_loaded_model(workspace)
    answers.measure(workspace)

    ours = workspace.table("survival").query(
        "SELECT count(*) FROM t WHERE final_event AND final_days > 0"
    )[0][0]
    both = usage.seconds["ingest"] + usage.seconds["label"]
    say(
        f"  Ingest and label: {both:.1f} s for {ours} events; "
        f"DuckDB {peer:.1f} s for {events}; {both / peer:.1f} times as long"
    )

    before = embedded_texts(workspace)
    again = run_watched(workspace, corpus, newer_patents(workspace, size // 100, folder)).total
    say(
        f"  With {size // 100:,} more patents: {again:.1f} s; "
        f"{embedded_texts(workspace, before).total():,} texts embedded"
    )


def cache(corpus: Path) -> None:
    """Read the files once, so that neither side alone pays for the disk."""
    for path in corpus.glob("*/*"):
        with path.open("rb") as source, Path(os.devnull).open("wb") as nowhere:
            shutil.copyfileobj(source, nowhere, 1 << 20)


def waiting_shares(workspace: Workspace) -> str:
    """Of each model that learns from streamed batches."""
    study, shares = Study.current(workspace, Settings()), []
    for name in study.models:
        epochs = training_summary(workspace, study.provenance, name)["history"]
        if own := [epoch["waiting_share"] for epoch in epochs if "waiting_share" in epoch]:
            shares.append(f"{name} {np.median(own):.1%}")
    return ", ".join(shares)


def time_loaded_model(workspace: Workspace) -> None:
    os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
    import mlflow

    with patch.dict(os.environ):  # these setters write variables that the next size would inherit
        mlflow.set_tracking_uri(workspace.tracking_uri)
        mlflow.set_registry_uri(workspace.tracking_uri)
        model = mlflow.pyfunc.load_model("models:/patent-spark-commercial_license@champion")
    frame = workspace.table("patents").query("SELECT * FROM t LIMIT 30000").to_pandas()
    one = np.median([timed(model.predict, frame[i : i + 1])[0] for i in range(50)])
    many, _ = timed(lambda: model.predict(frame))
    part = frame[: predictor.FRAME_ROWS]
    vectors = embed(model._model_impl.encoder, pa.array(part["abstract"]))
    with patch.object(predictor, "embed", return_value=vectors):
        given, _ = timed(lambda: model.predict(part))
    say(
        f"  The loaded model: {len(part) / given:,.0f} patents/s given embeddings, and "
        f"{len(frame) / many:,.0f} with embedding; one patent in {1000 * one:.1f} ms"
    )


def newer_patents(workspace: Workspace, count: int, folder: Path) -> Path:
    """A table of patents granted on the last day, each with a new abstract."""
    rows = workspace.table("patents").query(
        f"SELECT abstract, claim_count FROM t WHERE abstract IS NOT NULL LIMIT {count}"
    )
    added = rows.to_pandas().assign(
        patent_id=np.arange(count) + 12_000_000, filing_date="2020-01-07", grant_date="2022-12-27"
    )
    added["abstract"] += " Improved."
    added.to_csv(folder / "newer.csv", index=False)
    return folder / "newer.csv"


def embedded_texts(workspace: Workspace, before: Counter | None = None) -> Counter:
    """Rows of each encoder's cache, less those that it had `before`."""
    caches = (Table(path) for path in workspace.root.glob("embeddings/*"))
    return Counter({cache.path.name: cache.row_count() for cache in caches}) - (before or Counter())


if __name__ == "__main__":
    main()

"""The parsers against their stock pipelines, and everything but parsing at the paper's size."""

import argparse
import contextlib
import os
import tempfile
import threading
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import psutil
import pyarrow as pa
import pyarrow.compute as pc
from threadpoolctl import threadpool_limits

from benchmarks.common import Rows
from patent_spark.ingestion.intake import take_in
from patent_spark.ingestion.ledger import Ledger
from patent_spark.ingestion.publishing import publish
from patent_spark.patentability import feature_table
from patent_spark.patentability.description import describe
from patent_spark.platform.console import say, say_table
from patent_spark.platform.workspace import Workspace
from patent_spark.settings import Settings, load_settings
from patent_spark.simulation.applications import write_applications
from patent_spark.text import parsing, syntax
from training.patentability.report.sentences import auc_rows
from training.patentability.stage import update_patentability

PARSED = {"en": "us_application_texts.jsonl.gz", "ja": "jpo_xml"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["parsers", "30000"], help="or a size")
    os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
    for part in parser.parse_args().parts:
        with tempfile.TemporaryDirectory() as scratch:
            if part == "parsers":
                compare_parsers(Path(scratch))
            else:
                time_pipeline(int(part), Path(scratch))


def compare_parsers(scratch: Path) -> None:
    """On one thread, from the texts to their six counts, with the models already loaded."""
    real = Path(os.environ.get("PATENT_SPARK_REAL_DATA", "../shared/data"))
    if not real.is_dir():
        say("Skipped the parsers: set PATENT_SPARK_REAL_DATA to the folder of real records.")
        return
    rows: Rows = [
        ("Language", "Words", "Ours, words/s", "CPU s", "Stock, words/s", "CPU s", "Ratio", "Same")
    ]
    for language, name in PARSED.items():
        texts = _main_parts(real / name, Workspace(scratch / language))
        pieces = [piece for text in texts for piece in syntax.parsed_pieces(text, language)]
        list(parsing.parse(pieces[:1], language))
        import spacy

        # The suffix marks a bunsetsu's head, which the counts need. Keeping it saves stock time.
        keep = {"components.bunsetu_recognizer.remain_bunsetu_suffix": True}
        stock = spacy.load(parsing.MODELS[language], config=keep if language == "ja" else {})
        results = []
        for docs in (parsing.parse(pieces, language), stock.pipe(pieces)):
            with threadpool_limits(1):
                wall, cpu = time.perf_counter(), time.process_time()
                counts = syntax.counts_of(docs, language)
                results.append((counts, time.perf_counter() - wall, time.process_time() - cpu))
        (ours, fast, _), (theirs, slow, _) = results
        words = int(theirs[:, syntax.COUNTS.index("term_count")].sum())
        speeds = [cell for _, wall, cpu in results for cell in (round(words / wall), f"{cpu:.1f}")]
        same = f"{(ours == theirs).all(axis=1).sum()} of {len(pieces)}"
        rows.append((language, words, *speeds, f"{slow / fast:.1f}", same))
    say_table(rows)


def _main_parts(path: Path, workspace: Workspace) -> list[str]:
    ledger = Ledger.load(workspace)
    take_in(workspace, ledger, [path], Settings().ingest)
    publish(workspace, ledger)
    rows = workspace.table("applications").query("SELECT * FROM t WHERE language IS NOT NULL")
    return describe(rows, Settings().patentability.main_part)["main_part"].to_pylist()


def time_pipeline(size: int, scratch: Path) -> None:
    """From one Parquet file to the report. Cheap counts go through the cache in place of parses."""
    settings = load_settings(
        None, [f"simulate.applications={size}", "simulate.application_length=realistic"]
    )
    source, workspace = scratch / "applications.parquet", Workspace(scratch / "workspace")
    write_applications(source, settings.simulate)
    cache = replace(feature_table.parse_cache(workspace), compute=_unparsed_counts)
    rows: Rows = [("Step", "Seconds", "CPU seconds", "Peak GiB")]
    with _measured("Whole job", rows):
        with _measured("Ingest", rows):
            ledger = Ledger.load(workspace)
            take_in(workspace, ledger, [source], settings.ingest)
            source.unlink()  # to spare the disk
            publish(workspace, ledger)
        with (
            _measured("Features", rows),
            patch.object(feature_table, "parse_cache", lambda _: cache),
        ):
            feature_table.write_application_features(workspace, settings)
        with _measured("Fit, register, score, report", rows):
            metrics = update_patentability(workspace, settings)
    lengths = "avg(description_characters), avg(claim_count), avg(cardinality(word_counts))"
    means = workspace.table(feature_table.TABLE).query(f"SELECT {lengths} FROM t").columns
    say(
        "{:,} simulated applications, on average with {:,.0f} characters of description, {:.0f} "
        "claims and {:.0f} distinct words:".format(size, *(mean[0].as_py() for mean in means))
    )
    say_table(rows)
    say_table(auc_rows(metrics))


def _unparsed_counts(texts: pa.Array) -> dict[str, pa.Array]:
    marks = ("with", "and", ",", ".", " ", " a ")
    return {
        n: pc.count_substring(texts, mark) for n, mark in zip(syntax.COUNTS, marks, strict=True)
    }


@contextlib.contextmanager
def _measured(step: str, rows: Rows) -> Iterator[None]:
    """Adds a row for this process with all its descendants."""
    memory, done, seconds = [0], threading.Event(), {}

    def look() -> float:
        """Spark's workers come and go, and their time is added to no parent's."""
        family = [psutil.Process(), *psutil.Process().children(recursive=True)]
        memory.append(0)
        for process in family:
            with contextlib.suppress(psutil.Error):
                seconds[process.pid] = sum(process.cpu_times()[:2])
                memory[-1] += process.memory_full_info().pss
        return sum(seconds.values())

    def watch() -> None:
        while not done.wait(2):
            look()

    wall, cpu, watcher = time.perf_counter(), look(), threading.Thread(target=watch, daemon=True)
    watcher.start()
    yield
    done.set()
    watcher.join()
    figures = (time.perf_counter() - wall, look() - cpu)
    rows.append((step, *(f"{figure:.0f}" for figure in figures), f"{max(memory) / 2**30:.1f}"))


if __name__ == "__main__":
    main()

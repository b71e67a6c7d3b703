"""Times each bulk reader on one file, beside DuckDB, `lxml.iterparse` or `fastavro`.

`python -m benchmarks.readers [MEGABYTES]` uses files of that size (default 50) and of ten times
it. A reader's time covers all that ingest does to a file: parse, check, normalise, sort and write
Parquet. DuckDB copies the same columns to Parquet; the other two peers only extract the fields.
"""

import gzip
import json
import shutil
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from xml.sax.saxutils import escape

import duckdb
import fastavro
import psutil
import pyarrow.json
import pyarrow.parquet as pq
from lxml import etree

from benchmarks.common import Rows
from patent_spark.ingestion import reading
from patent_spark.ingestion.formats.streams import Reader
from patent_spark.ingestion.recognition import recognise
from patent_spark.platform.console import progress, say_table
from patent_spark.platform.spark import usable_cores
from patent_spark.platform.tasks import Tasks
from patent_spark.platform.workspace import Workspace
from patent_spark.settings.ingest import IngestSettings
from patent_spark.settings.sections import SimulateSettings
from patent_spark.simulation.bigquery_layout import CLOSING, OPENING
from patent_spark.simulation.corpus import write_corpus

Peer = Callable[[Path], int]
SAMPLE_PATENTS = 5_000


def main(megabytes: int = 50) -> None:
    """Print one row for each reader and size."""
    header = ("Reader", "MB", "Rows", "Seconds", "Cores busy", "Worker MB", "Peer", "Seconds")
    rows: Rows = [header]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for layout in ("patentsview", "bigquery"):
            write_corpus(folder, SimulateSettings(patents=SAMPLE_PATENTS, layout=layout))
        workspace = Workspace(folder / "workspace")
        warm = False
        for size in (megabytes, 10 * megabytes):
            for name, path, peer_name, peer in _cases(folder, size * 10**6):
                progress(f"  {name}, {size} MB")
                (reader,) = recognise(path, True, IngestSettings()).readers
                if not warm:
                    warm = bool(_read(workspace, reader))
                with _Meter() as ours:
                    count = _read(workspace, reader)
                started = time.perf_counter()
                assert peer(path) == count, f"{name}: the peer counts other rows"
                theirs = f"{time.perf_counter() - started:.1f}"
                rows.append((name, size, count, *ours.figures(), peer_name, theirs))
                path.unlink()
    say_table(rows)


def _read(workspace: Workspace, reader: Reader) -> int:
    (read,) = reading.read_all(Tasks(workspace), [reader], workspace.root / "facts" / "000001")
    shutil.rmtree(workspace.root / "facts")
    return read.tally.read


def _cases(folder: Path, size: int) -> Iterator[tuple[str, Path, str, Peer]]:
    """Each file repeats the simulated sample until it holds about `size` bytes of text."""
    path = folder / "large"
    header, _, body = (
        (folder / "patentsview/g_us_patent_citation.tsv").read_bytes().partition(b"\n")
    )
    _repeat(path, header + b"\n", body, b"", size)
    tsv = "read_csv($1, delim='\t', all_varchar=true, compression='{}')"
    yield (
        "TSV, citations",
        path,
        "DuckDB",
        _duckdb("patent_id, citation_patent_id", tsv.format("none")),
    )

    header, _, body = (folder / "patentsview/g_patent_abstract.tsv").read_bytes().partition(b"\n")
    # Gzip members may follow one another, so the sample is packed only once.
    path.write_bytes(gzip.compress(header + b"\n") + gzip.compress(body) * round(size / len(body)))
    yield "Gzipped TSV, abstracts", path, "DuckDB", _duckdb("*", tsv.format("gzip"))

    lines = (folder / "publications.jsonl").read_bytes()
    copies = _repeat(path, b"", lines, b"", size)
    yield "BigQuery JSON Lines", path, "DuckDB", _duckdb("*", "read_ndjson($1)")

    table = pyarrow.json.read_json(folder / "publications.jsonl")
    with pq.ParquetWriter(path, table.schema) as writer:
        for _ in range(copies):
            writer.write_table(table)
    yield "BigQuery Parquet", path, "DuckDB", _duckdb("*", "read_parquet($1)")

    patents = [json.loads(line) for line in lines.splitlines()]
    with path.open("wb") as file:
        fastavro.writer(file, _avro_type(table.to_struct_array().type, "row"), patents * copies)
    yield "BigQuery Avro", path, "fastavro", _fastavro

    records = (folder / "assignments.xml").read_text().removeprefix(OPENING).removesuffix(CLOSING)
    _repeat(path, OPENING.encode(), records.encode(), CLOSING.encode(), size)
    yield "Assignment XML", path, "iterparse", partial(_iterparse, "patent-assignment")

    # One element around the grants, which a real file lacks, lets `iterparse` read them at all.
    _repeat(path, b"<all>", "".join(map(_grant_xml, patents[:200])).encode(), b"</all>", size)
    yield "Full-text XML", path, "iterparse", partial(_iterparse, "us-patent-grant")


def _repeat(path: Path, opening: bytes, body: bytes, closing: bytes, size: int) -> int:
    copies = max(1, round(size / len(body)))
    with path.open("wb") as file:
        file.writelines([opening, *[body] * copies, closing])
    return copies


def _avro_type(kind: pyarrow.DataType, name: str) -> str | dict:
    if pyarrow.types.is_list(kind):
        return {"type": "array", "items": _avro_type(kind.value_type, name)}
    if pyarrow.types.is_struct(kind):
        fields = [{"name": f.name, "type": _avro_type(f.type, f.name)} for f in kind]
        return {"type": "record", "name": name, "fields": fields}
    return "boolean" if pyarrow.types.is_boolean(kind) else "string"


def _grant_xml(patent: dict) -> str:
    """With a description of about 80 kB, as real grants have."""
    paragraph = f"<p>{escape(patent['title_localized'][0]['text'])} <b>10</b>. </p>" * 2
    paragraph += "".join(f"<p>{escape(a['text'])}</p>" for a in patent["abstract_localized"])
    cited = "".join(
        "<us-citation><patcit><document-id><country>US</country><doc-number>"
        f"{c['publication_number'].split('-')[1]}</doc-number></document-id></patcit></us-citation>"
        for c in patent["citation"]
    )
    return (
        "<us-patent-grant><us-bibliographic-data-grant><publication-reference><document-id>"
        f"<doc-number>{patent['publication_number'].split('-')[1]}</doc-number>"
        f"<date>{patent['grant_date']}</date></document-id></publication-reference>"
        f"<us-references-cited>{cited}</us-references-cited></us-bibliographic-data-grant>"
        f"<abstract>{paragraph}</abstract><description>{paragraph * 90}</description>"
        f"<claims>{f'<claim><claim-text>{paragraph}</claim-text></claim>' * 15}</claims>"
        "</us-patent-grant>\n"
    )


def _duckdb(columns: str, source: str) -> Peer:
    def copy(path: Path) -> int:
        target = path.with_name("copy.parquet")
        with duckdb.connect(config={"threads": usable_cores()}) as database:
            database.execute("SET enable_progress_bar = false")
            database.execute(
                f"COPY (SELECT {columns} FROM {source}) TO $2", [str(path), str(target)]
            )
        return pq.read_metadata(target).num_rows

    return copy


def _fastavro(path: Path) -> int:
    with path.open("rb") as file:
        return sum(1 for _ in fastavro.reader(file))


def _iterparse(tag: str, path: Path) -> int:
    count = 0
    for _, record in etree.iterparse(path, tag=tag):
        fields = record.iter("doc-number", "date", "name", "conveyance-text", "abstract", "claim")
        count += bool(["".join(field.itertext()) for field in fields])
        record.clear()
        while record.getprevious() is not None:
            del record.getparent()[0]
    return count


class _Meter:
    """The time of a block, the cores that Spark kept busy, and its largest Python worker."""

    def __enter__(self) -> _Meter:
        self._done, self._peak = threading.Event(), 0
        self._cpu, self._seconds = -self._sample(), -time.perf_counter()
        self._watcher = threading.Thread(target=self._watch)
        self._watcher.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._seconds += time.perf_counter()
        self._cpu += self._sample()
        self._done.set()
        self._watcher.join()

    def figures(self) -> tuple[str, str, int]:
        return f"{self._seconds:.1f}", f"{self._cpu / self._seconds:.1f}", self._peak // 10**6

    def _watch(self) -> None:
        while not self._done.wait(0.1):
            self._sample()

    def _sample(self) -> float:
        cpu = 0.0
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                cpu += sum(process.cpu_times()[:4])
                if process.name() != "java":
                    self._peak = max(self._peak, process.memory_info().rss)
        return cpu


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

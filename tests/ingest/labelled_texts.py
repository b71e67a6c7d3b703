"""Model-labelled conveyance texts, and the rules' precision and recall on them.

`python -m tests.ingest.labelled_texts [conveyance_texts.csv]` prints the table. The real texts
may not be copied here, so their labels are keyed by a hash.
"""

import csv
import hashlib
import sys
from pathlib import Path

from patent_spark.platform.console import say, say_table
from patent_spark.records.kinds import conveyance_kind
from patent_spark.records.schemas import KINDS

DATA = Path(__file__).with_name("data")


def composed():
    return {row["text"]: row["kind"] for row in _rows(DATA / "composed_text_kinds.csv")}


def real(texts_file):
    kinds = {row["sha256_of_text"]: row["kind"] for row in _rows(DATA / "real_text_kinds.csv")}
    texts = (row["convey_text"] for row in _rows(texts_file))
    return {text: kinds[hashlib.sha256(text.encode()).hexdigest()[:16]] for text in texts}


def measure(labels):
    """For each kind: the texts that have it, the precision and the recall."""
    given = {text: conveyance_kind(text) for text in labels}
    results = {}
    for kind in KINDS:
        true = {text for text in labels if labels[text] == kind}
        found = {text for text in labels if given[text] == kind}
        hits = len(true & found)
        results[kind] = (len(true), hits / max(len(found), 1), hits / max(len(true), 1))
    return results


def _rows(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


if __name__ == "__main__":
    labels = composed() | (real(sys.argv[1]) if sys.argv[1:] else {})
    rows = [(kind, n, f"{p:.2f}", f"{r:.2f}") for kind, (n, p, r) in measure(labels).items()]
    say_table([("Kind", "Texts", "Precision", "Recall"), *rows])
    for text, kind in labels.items():
        if conveyance_kind(text) != kind:
            say(f"{kind}, but given {conveyance_kind(text)}: {text[:80]}")

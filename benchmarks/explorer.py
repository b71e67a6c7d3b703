"""The explorer under load: start-up, memory, and how long clients that never pause wait."""

import argparse
import json
import random
import re
import subprocess
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import get_args
from urllib.parse import quote, urlencode

import numpy as np
import psutil

from benchmarks.common import COMMAND, Rows, timed
from patent_spark.answers import Answers
from patent_spark.answers.selection import Order
from patent_spark.platform.console import say, say_table
from patent_spark.platform.workspace import Workspace

CLIENTS, SAMPLE = 20, 50_000
DRAFTS = [
    {
        "title": "A valve that recovers heat",
        "abstract": "A valve leads exhaust gas past a heat exchanger while the engine is cold.",
        "claims": "1. A valve comprising a flap.\n2. The valve of claim 1, wherein it is sprung.",
    },
    {"title": "排熱回収弁", "abstract": "機関が冷えている間、排気を熱交換器に導く弁を提供する。"},
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", nargs="?", type=Path, help="default: a small simulated one")
    parser.add_argument("--seconds", type=float, default=20, help="of each round")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        workspace = arguments.workspace or Path(scratch, "workspace")
        if arguments.workspace is None:
            subprocess.run([*COMMAND, "simulate", f"{scratch}/corpus"], check=True)
            run = ["run", f"{scratch}/corpus", f"--workspace={workspace}"]
            subprocess.run([*COMMAND, *run], check=True, stdout=subprocess.DEVNULL)
        measure(workspace, arguments.seconds)


def measure(workspace: Path, seconds: float) -> None:
    requests = Requests(workspace)
    with serving(workspace) as (server, port):
        memory: Rows = [("Memory, GiB", "Resident", "Shared counted once", "Not file cache")]
        memory.append(("after the start", *memory_of(server)))
        for clients in (1, 5, CLIENTS):
            say(f"Clients: {clients}")
            load(server, port, requests, seconds, clients)
        memory.append(("after the load", *memory_of(server)))

        say("The same, while one more client downloads, drafts and compares without a pause:")
        finished = threading.Event()
        with ThreadPoolExecutor(1) as pool:
            slow = pool.submit(slow_requests, port, finished)
            try:
                load(server, port, requests, seconds, CLIENTS)
            finally:
                finished.set()
        say_table([("Slow request", "First, s", "Last, s"), *slow.result()])
        memory.append(("after downloads and drafts", *memory_of(server)))
        say_table(memory)


class Requests:
    """Drawn by way of random patents, so large owners and classes and common words come often."""

    def __init__(self, workspace: Path) -> None:
        answers = Answers(workspace).patents
        keys = Workspace(workspace).table("patents").query("SELECT key FROM t")[0].to_numpy()
        count = len(keys)
        self._patents = answers.listed(np.random.default_rng(0).choice(np.sort(keys), SAMPLE))
        self._random = random.Random(0)
        say(f"{count:,} {'simulated ' * answers.about['simulated']}patents")

    def next(self) -> tuple[str, str]:
        """The kind of request, and its address."""
        kind = self._random.choice([self.patent, self.search, self.shortlist])
        form, prefix = self._random.choice([("page", ""), ("JSON", "/api")])
        return f"{kind.__name__}, {form}", prefix + kind(self._random.choice(self._patents))

    def patent(self, patent: dict) -> str:
        return f"/patents/{quote(self._number(patent))}"

    def search(self, patent: dict) -> str:
        words, owner = self._words(patent), patent["owner"] or "nobody"
        q = self._random.choice([self._number(patent), owner, owner.split()[0], words, words])
        return f"/search?{urlencode({'q': q})}"

    def shortlist(self, patent: dict) -> str:
        choice, year = self._random.choice, patent["grant_date"].year
        owner, cpc = patent["owner"] or "", (patent["subclass"] or "")[: choice([1, 3, 4])]
        whose = [{"owner": owner}, {"cpc": cpc}] * 2 + [{"owner": owner, "cpc": cpc}, {}]
        filters = [
            {},
            {},
            {"granted_from": year - 2, "granted_until": year + 2},
            {"min_percentile": choice([50, 90, 99])},
            {"words": self._words(patent)},
        ]
        order = {"sort": choice(get_args(Order)), "order": choice(["ascending", "descending"])}
        page = {"page": choice([1, 1, 1, 2, 10])}
        return (
            f"/shortlist?{urlencode(choice(whose) | choice(filters) | choice([{}, order]) | page)}"
        )

    def _number(self, patent: dict) -> str:
        return self._random.choice(["{}", "US {} B2"]).format(patent["patent_id"])

    def _words(self, patent: dict) -> str:
        words = (patent["title"] or "untitled").split()
        return " ".join(self._random.choices(words, k=self._random.choice([1, 1, 2])))


@contextmanager
def serving(workspace: Path) -> Iterator[tuple[psutil.Process, int]]:
    started = time.perf_counter()
    command = [*COMMAND, "serve", "--port=0", f"--workspace={workspace}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            port = int(re.findall(r":(\d+)/", process.stdout.readline())[0])
            with closing(HTTPConnection("127.0.0.1", port)) as connection:
                assert fetch(connection, "/shortlist")
            say(f"From the command to the first page: {time.perf_counter() - started:.1f} s")
            yield psutil.Process(process.pid), port
        finally:
            process.terminate()


def fetch(connection: HTTPConnection, address: str, body: dict | None = None) -> bool:
    """Whether it was answered. A search for a number is answered with the address of its page."""
    content = body and json.dumps(body)
    connection.request(
        "POST" if body else "GET", address, content, {"content-type": "application/json"}
    )
    response = connection.getresponse()
    response.read()
    return response.status in (200, 303)


def load(
    server: psutil.Process, port: int, requests: Requests, seconds: float, clients: int
) -> None:
    waits, errors, end = defaultdict(list), [], time.perf_counter() + seconds

    def client(_: int) -> None:
        with closing(HTTPConnection("127.0.0.1", port)) as connection:
            while time.perf_counter() < end:
                kind, address = requests.next()
                waited, answered = timed(fetch, connection, address)
                waits[kind].append(1000 * waited)
                if not answered:
                    errors.append(address)

    before = sum(server.cpu_times()[:2])
    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(client, range(clients)))
    cpu_seconds = sum(server.cpu_times()[:2]) - before
    all_waits = [wait for own in waits.values() for wait in own]
    rows = [
        (kind, len(own), *(f"{ms:.0f}" for ms in np.percentile(own, [50, 95, 99])))
        for kind, own in (*sorted(waits.items()), ("all", all_waits))
    ]
    say_table([("Request", "Count", "Median, ms", "95th", "99th"), *rows])
    count = len(all_waits)
    say(
        f"  {count / seconds:.0f} requests a second, {1000 * cpu_seconds / count:.1f} ms of the "
        f"server's CPU each ({cpu_seconds / seconds:.0%} of a core), "
        f"{len(errors)} errors {' '.join(errors[:3])}"
    )


def slow_requests(port: int, finished: threading.Event) -> list[tuple[str, str, str]]:
    """Round after round, and one more when the other clients have stopped."""
    work = {
        "CSV download": ("/shortlist.csv",),
        "Excel download": ("/shortlist.xlsx?cpc=H",),
        "English draft": ("/api/draft", DRAFTS[0]),
        "Japanese draft": ("/api/draft", DRAFTS[1]),
        "Groups": ("/groups?a_class=H",),
        "Home": ("/",),
    }
    seconds, is_last = defaultdict(list), False
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        while not is_last:
            is_last = finished.is_set()
            for name, request in work.items():
                waited, answered = timed(fetch, connection, *request)
                assert answered, name
                seconds[name].append(waited)
    return [(name, f"{own[0]:.2f}", f"{own[-1]:.2f}") for name, own in seconds.items()]


def memory_of(server: psutil.Process) -> list[str]:
    """With its worker. Resident memory includes mapped files, which the system may drop."""
    parts = [process.memory_full_info() for process in (server, *server.children(recursive=True))]
    sizes = [(part.rss, part.pss, part.rss - part.shared) for part in parts]
    return [f"{size / 2**30:.2f}" for size in np.sum(sizes, axis=0)]


if __name__ == "__main__":
    main()

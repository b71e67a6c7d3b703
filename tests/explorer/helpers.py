"""The real command on a free port, and records whose text would do harm if it were not text."""

import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx
import pandas as pd

from patent_spark.explorer.site import CHECK_SECONDS

COMMAND = [sys.executable, "-c", "import sys, jobs.cli; sys.exit(jobs.cli.main())"]
MARKUP = "=<img src=x onerror=\"document.title='hit'\"> <b>Gadget</b> & {{ 7*7 }}"
PARTY = 'O\'Hara & <i>"Sons"</i>'
PATENT, APPLICATION, JAPANESE = "9990001", "19990001", "JP2015123456"
ABSTRACT = "A valve that recovers heat from exhaust gas."
CLAIMS = (
    "1. A <script>valve</script>.\n2. The valve of claim 1, of steel.\n3. A method of venting.\n"
    "4. The valve of claim 2, polished.\n5. The valve of claim 1 or 4, sealed."
)
OWN_PATENT = {
    "patent_number": PATENT,
    "grant_date": "2021-06-01",
    "filing_date": "2019-03-01",
    "title": MARKUP,
    "abstract": f"{ABSTRACT} {MARKUP}",
    "assignee": PARTY,
    "cpc": "H04L9/08",
}
OWN_APPLICATIONS = [
    {
        "application_id": APPLICATION,
        "filing_date": "2015-02-03",
        "outcome": "granted",
        "title": MARKUP,
        "abstract": ABSTRACT,
        "claims": CLAIMS,
        "ipc": "G06F 16/33",
        **dict.fromkeys(("applicant", "firm", "examiner"), PARTY),
    },
    {
        "application_id": "特願2015-123456",
        "filing_date": "2015-06-19",
        "outcome": "pending",
        "title": "車両用排熱回収装置および排熱回収装置の制御方法ならびにそのためのプログラム",
        "abstract": "機関が冷えている間、排気を熱交換器に導く弁を提供する。",
        "claims": "【請求項1】弁を備える装置。\n【請求項2】請求項1に記載の装置。",
        "applicant": "架空工業株式会社",
    },
]


@dataclass
class Server:
    url: str
    pid: int
    http: httpx.Client
    log: Path
    scratch: Path  # its folder for temporary files

    def json(self, address, **parameters):
        reply = self.http.get(f"/api{address}", params=parameters)
        assert reply.status_code == 200, reply.text
        return reply.json()

    def home_after_a_job(self):
        time.sleep(CHECK_SECONDS)
        return self.json("")


@contextmanager
def serving(root, folder, *options, **environment):
    log, scratch = folder / "server.log", folder / "scratch"
    scratch.mkdir()
    command = [*COMMAND, "serve", "--port=0", f"--workspace={root}", *options]
    environment = os.environ | {"TMPDIR": str(scratch), "PATENT_SPARK_TOKEN": ""} | environment
    with (
        log.open("w") as output,
        subprocess.Popen(command, stdout=output, stderr=output, env=environment) as process,
    ):
        try:
            while not (found := re.search(r"(http://\S+)/ ", log.read_text())):
                assert process.poll() is None, log.read_text()
                time.sleep(0.05)
            with httpx.Client(base_url=found[1], timeout=120, trust_env=False) as http:
                yield Server(found[1], process.pid, http, log, scratch)
        finally:
            process.terminate()


def frame(workspace, name):
    return pd.DataFrame(workspace.table(name).query("SELECT * FROM t").to_pylist())

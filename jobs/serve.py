"""Serve the explorer until it is interrupted."""

import gc
import os
from contextlib import suppress

import uvicorn

from jobs.cli import submit
from jobs.job import Job
from patent_spark.explorer.access import TOKEN_VARIABLE, address_of, listen
from patent_spark.explorer.app import create_app
from patent_spark.platform.console import say


def run(job: Job) -> None:
    token = os.environ.get(TOKEN_VARIABLE, "")
    with listen(job.settings.serve.host, job.arguments.port, token) as listener:
        app = create_app(job.workspace, job.settings, token, job.selected_event)
        gc.freeze()  # or each full collection pauses every request to walk the libraries
        say(f"The explorer is at {address_of(listener)} (Ctrl+C stops it)")
        # No access log: what someone searches for is as private as what they draft.
        config = uvicorn.Config(
            app,
            log_level="error",
            access_log=False,
            server_header=False,
            ws="none",
            timeout_graceful_shutdown=2,
        )
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


if __name__ == "__main__":
    submit("serve")

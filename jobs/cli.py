"""The command line. Each command is a module of `jobs` with a `run(job)` function."""

import argparse
import importlib
import os
import sys
import traceback
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from typing import TYPE_CHECKING, Any

from patent_spark.errors import UserError, one_line, without_secrets
from patent_spark.platform.console import is_submitted, send_stderr_through_spark_submit
from patent_spark.platform.interrupts import EXIT_CODE, MESSAGE, exit_on_interrupt

if TYPE_CHECKING:
    from jobs.job import Job

PATHS = {"paths": {"nargs": "+", "metavar": "PATH", "help": "source files or folders"}}
ANY_PATHS = {"paths": PATHS["paths"] | {"nargs": "*"}}
FOLDER = {"folder": {"metavar": "DIR", "help": "a new or empty folder"}}
PORTFOLIO = {
    "file": {"metavar": "FILE", "help": "a list of numbers, an export or a sheet of inventions"},
    "--out": {"metavar": "FILE", "required": True, "help": "a .csv or .xlsx file to write"},
}
PORT = {"--port": {"type": int, "default": 8000, "metavar": "N", "help": "0 takes any free one"}}
TEXTS = {
    "texts": {"nargs": "*", "metavar": "TEXT", "help": "default: list the workspace's texts"},
    "--assign": {"metavar": "KIND", "help": "the kind that the TEXTs shall have, or `auto`"},
    "--find": {"metavar": "WORDS", "help": "list the texts that have these words or this kind"},
}

# Name: summary and own arguments. Listed here so that --help imports none of the commands.
COMMANDS: dict[str, tuple[str, dict[str, Any]]] = {
    "run": ("all seven stages, from files to scores", PATHS),
    "ingest": ("read patent and assignment files into Delta tables", PATHS),
    "label": ("compute each patent's time to the event, and its split", {}),
    "features": ("turn counts, classes, assignees and abstracts into model inputs", {}),
    "train": ("fit the models", {}),
    "evaluate": ("measure the models on the test patents and write the report", {}),
    "promote": ("register the model that was chosen on validation as champion", {}),
    "score": ("score all live patents with the champion", {}),
    "rank": ("score a portfolio, with reasons, comparables and candidates", PORTFOLIO),
    "serve": ("open the explorer for a browser", PORT),
    "patentability": ("ingest, then train and score: will an application be granted", ANY_PATHS),
    "kinds": ("show or override the kind given to conveyance texts", TEXTS),
    "retrain": ("the scheduled job: ingest, check, train, compare, promote and score", PATHS),
    "rollback": ("restore the previous champion and its scores", {}),
    "maintain": ("compact the tables and delete files that nothing needs", {}),
    "status": ("show what the workspace holds and lacks", {}),
    "simulate": ("write a simulated corpus with known probabilities", FOLDER),
    "install-horovod": ("build and install Horovod, for clusters and several workers", {}),
}

# Every command that is not listed here holds the workspace's lock, and keeps its settings.
READING = ("status", "rank", "serve")
ON_THEIR_OWN = ("simulate", "install-horovod", "kinds", "retrain", "rollback")
FOR_EACH_EVENT = ("label", "features", "train", "evaluate", "promote", "score")


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit code."""
    arguments = _parser().parse_args(argv)
    os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
    # For the explorer, Ctrl-C is the ordinary way to stop.
    with nullcontext() if arguments.command == "serve" else exit_on_interrupt():
        return _run_and_report(arguments)


def _run_and_report(arguments: argparse.Namespace) -> int:
    from jobs.job import Job
    from patent_spark.platform.workspace import Workspace
    from patent_spark.settings import load_settings

    workspace = None
    try:
        settings = load_settings(arguments.config, arguments.set)
        workspace = Workspace(arguments.workspace, getattr(arguments, "paths", ()))
        _run(Job(workspace, settings, arguments))
    except KeyboardInterrupt:
        print(MESSAGE, file=sys.stderr)
        return EXIT_CODE
    except Exception as error:
        print(f"Error: {one_line(error)}", file=sys.stderr)
        if isinstance(error, UserError):
            return error.exit_code
        if workspace and workspace.log_file.parent.exists():
            # A Java stack trace runs to hundreds of lines. On a full disk it goes unwritten.
            with suppress(OSError), workspace.log_file.open("a") as log:
                log.write(without_secrets(traceback.format_exc()))
            print(f"The details are in {workspace.log_file}.", file=sys.stderr)
        return 1
    return 0


def _run(job: Job) -> None:
    name = job.arguments.command
    access = job.reading if name in READING else job.writing
    with nullcontext(job) if name in ON_THEIR_OWN else access() as job:
        run = importlib.import_module(f"jobs.{name.replace('-', '_')}").run
        if name in FOR_EACH_EVENT:
            job.for_each_event(run)
        else:
            run(job)


def submit(command: str) -> None:
    """The entry point of `spark-submit jobs/COMMAND.py`."""
    if is_submitted():
        send_stderr_through_spark_submit()
    sys.exit(main([command, *sys.argv[1:]]))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="patent-spark",
        description="Which patents will be licensed, and which applications granted.",
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (summary, own_arguments) in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        for argument, options in own_arguments.items():
            command.add_argument(argument, **options)
        option = command.add_argument
        option("--workspace", default="workspace", metavar="DIR", help="default: ./workspace")
        option("--config", metavar="FILE", help="a YAML file of settings, or a profile's name")
        option("--set", action="append", default=[], metavar="KEY=VALUE", help="one setting")
        if name not in (*READING, *ON_THEIR_OWN) or name == "retrain":
            option("--defaults", action="store_true", help="forget the workspace's kept settings")
    return parser

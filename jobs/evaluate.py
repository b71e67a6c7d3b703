"""Measure the trained models on the test patents, and write the report."""

from collections.abc import Mapping
from typing import Any

from jobs.cli import submit
from jobs.job import Job
from patent_spark.licensing.findings import results_table
from patent_spark.licensing.labels.definitions import EVENT_WORDS
from patent_spark.licensing.study import Study, report_folder
from patent_spark.platform.console import say, say_table, short_path
from training.licensing.evaluation_stage import evaluate_study


def run(job: Job) -> None:
    show(measure(job))
    say(f"Report: {short_path(report_folder(job.workspace) / 'report.html')}")


def measure(job: Job) -> dict[str, Any]:
    return evaluate_study(job.workspace, job.settings, Study.current(job.workspace, job.settings))


def show(metrics: Mapping[str, Any]) -> None:
    test = metrics["data"]["splits"]["test"]
    say(
        f"Finding a recorded {EVENT_WORDS[metrics['event']]} among {test['patents']:,} "
        f"{'simulated ' if metrics['simulated'] else ''}test patents ({test['events']:,} events):"
    )
    say_table(results_table(metrics))
    say("  * chosen on the validation patents")


if __name__ == "__main__":
    submit("evaluate")

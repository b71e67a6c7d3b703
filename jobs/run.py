"""All seven stages in one Spark session. Each skips its work if nothing that it needs changed."""

from jobs import evaluate, features, ingest, label, promote, score, train
from jobs.cli import submit
from jobs.job import Job
from patent_spark.damage import check_for_damage
from patent_spark.errors import without_secrets
from patent_spark.licensing.labels.funnel import require_enough_events
from patent_spark.licensing.labels.summary import current_labels
from patent_spark.licensing.study import model_name, report_folder
from patent_spark.platform.console import say, short_path, stage
from training.lifecycle.registry import CHAMPION, check_registry


def run(job: Job) -> None:
    events = job.by_event()
    train.check(job)
    check_registry(job.workspace, model_name(events[0].settings.label.event, job.settings))
    store = without_secrets(job.workspace.tracking_uri)
    check_for_damage(job.workspace)
    with stage("1/7 ingest"):
        ingest.run(job)
    with stage("2/7 label"):
        job.for_each_event(label.run)
    for own in events:
        require_enough_events(current_labels(own.workspace, own.settings))
    with stage("3/7 features"):
        job.for_each_event(features.run)
    with stage("4/7 train"):
        job.for_each_event(train.run)
    with stage("5/7 evaluate"):
        measured = list(map(evaluate.measure, events))
    with stage("6/7 promote"):
        job.for_each_event(promote.run)
    with stage("7/7 score"):
        job.for_each_event(score.run)

    for own, metrics in zip(events, measured, strict=True):
        say()
        evaluate.show(metrics)
        say()
        _say_where(own)
    say(
        f"Runs    {store if store.startswith('http') else f'mlflow ui --backend-store-uri {store}'}"
    )


def _say_where(job: Job) -> None:
    workspace = job.workspace
    say(f"Report  {short_path(report_folder(workspace) / 'report.html')}")
    say(f"Scores  {short_path(workspace.table('scores').path)} (probabilities of a recorded event)")
    say(f"Model   models:/{model_name(job.settings.label.event, job.settings)}@{CHAMPION}")


if __name__ == "__main__":
    submit("run")

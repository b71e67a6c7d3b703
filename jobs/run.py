"""All seven stages in one Spark session. Each skips its work if nothing that it needs changed."""

from jobs import evaluate, features, ingest, label, promote, score, train
from jobs.cli import Job, submit
from patent_spark.errors import without_secrets
from patent_spark.licensing.labels.funnel import require_enough_events
from patent_spark.licensing.labels.summary import current_labels
from patent_spark.licensing.study import model_name, report_folder
from patent_spark.platform.console import say, short_path, stage
from training.registry import CHAMPION, check_registry


def run(job: Job) -> None:
    workspace, model = job.workspace, model_name(job.settings.label.event, job.settings)
    train.check(job)
    check_registry(workspace, model)
    store = without_secrets(workspace.tracking_uri)
    with stage("1/7 ingest"):
        ingest.run(job)
    with stage("2/7 label"):
        label.run(job)
    require_enough_events(current_labels(workspace, job.settings))
    with stage("3/7 features"):
        features.run(job)
    with stage("4/7 train"):
        train.run(job)
    with stage("5/7 evaluate"):
        metrics = evaluate.measure(job)
    with stage("6/7 promote"):
        promote.run(job)
    with stage("7/7 score"):
        score.run(job)

    say()
    evaluate.show(metrics)
    say()
    say(f"Report  {short_path(report_folder(workspace) / 'report.html')}")
    say(f"Scores  {short_path(workspace.table('scores').path)} (probabilities of a recorded event)")
    say(f"Model   models:/{model}@{CHAMPION}")
    say(
        f"Runs    {store if store.startswith('http') else f'mlflow ui --backend-store-uri {store}'}"
    )


if __name__ == "__main__":
    submit("run")

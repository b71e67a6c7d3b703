"""Show what the workspace holds and lacks. It starts no JVM and imports nothing heavy."""

import json

from jobs.cli import submit
from jobs.job import Job
from patent_spark.damage import check_for_damage
from patent_spark.errors import UserError
from patent_spark.ingestion.summary import holdings
from patent_spark.licensing.labels.funnel import labels_heading, split_rows
from patent_spark.licensing.labels.summary import LabelsProvenance
from patent_spark.licensing.ownership.provenance import record_holes
from patent_spark.licensing.scoring.provenance import ScoresProvenance, scores_are_served
from patent_spark.licensing.study import Study, report_folder
from patent_spark.patentability import names
from patent_spark.patentability.outcomes import count_outcomes, outcomes_line
from patent_spark.patentability.provenance import PatentabilityProvenance, scores_are_current
from patent_spark.platform.console import say, say_table, short_path
from patent_spark.platform.kept_settings import kept_settings, settings_line
from patent_spark.platform.provenance import pin_all, require_current
from patent_spark.platform.workspace import Workspace
from patent_spark.settings import Settings
from training.lifecycle.retraining.memory import Processed


def run(job: Job) -> None:
    workspace = job.workspace
    if not workspace.exists():
        say(f"{workspace.root} holds nothing yet. Start with `patent-spark run PATH`.")
        return
    say(f"Workspace {workspace.root}")
    say(f"Settings: {settings_line(kept_settings(workspace)) or 'the defaults'}")
    check_for_damage(workspace)
    _tables(workspace)
    held = holdings(workspace)
    if workspace.table("applications").exists():
        _patentability(workspace)
        if not held["holds"]:
            return
    say(f"Holds: {', '.join(held['holds']) or 'nothing'} (from {held['files']:,} files)")
    hole = record_holes(workspace)
    say(f"Lacks: {', '.join(held['lacks'] + ['some records'] * bool(hole)) or 'nothing'}")
    if hole:
        say(hole)
    for own in job.by_event(kept_order=True):
        _labels(own.workspace)
        _models(own.workspace)
        say(_next_step(own.workspace, own.settings))


def _tables(workspace: Workspace) -> None:
    tables = [table for table in workspace.all_tables() if table.path.parent.name == "tables"]
    rows = [(t.path.name, t.row_count(), t.open().version()) for t in tables]
    if rows:
        say_table([("Table", "Rows", "Version"), *rows])


def _labels(workspace: Workspace) -> None:
    commit = workspace.table("survival").last_commit()
    if commit and commit.stamp:
        survival = LabelsProvenance.of(commit)
        say(labels_heading(survival))
        say_table([("Split", "Granted", "Patents", "Events"), *split_rows(survival)])


def _models(workspace: Workspace) -> None:
    if study := Study.latest(workspace):
        say(f"Trained: {', '.join(study.models)}; chosen on validation: {study.best}")
    report = report_folder(workspace) / "report.html"
    if report.exists():
        say(f"Report: {short_path(report)}")
    if scores := ScoresProvenance.latest(workspace):
        say(
            f"Scores: probabilities of a recorded event from {scores.as_of}, by version "
            f"{scores.model_version} of {scores.model_name} ({scores.model})"
        )


def _patentability(workspace: Workspace) -> None:
    counts = count_outcomes(workspace.table("applications"))
    say(outcomes_line(counts))
    if scores := workspace.table("patentability").last_commit():
        report = short_path(names.report_folder(workspace.root) / "report.html")
        state = "up to date" if scores_are_current(workspace) else "out of date"
        chosen = PatentabilityProvenance.of(scores).chosen_model
        say(f"Patentability: {state}; chosen model: {chosen}; see {report}")
    if counts["labelled"] and not scores_are_current(workspace):
        say("To score the applications, run `patent-spark patentability`.")


def _next_step(workspace: Workspace, settings: Settings) -> str:
    """The first stage whose result is missing or out of date."""
    try:
        pin_all(workspace, settings, "legal_status", "features")
        study = Study.current(workspace, settings)
        metrics = report_folder(workspace) / "metrics.json"
        if not metrics.exists() or json.loads(metrics.read_text())["mlflow_run_id"] != study.run_id:
            return "Next: run `patent-spark evaluate`."
        scores = ScoresProvenance.latest(workspace)
        if scores is None:
            return "Next: run `patent-spark promote` and `patent-spark score`."
        require_current(workspace, scores, settings, "score")
        champion = Processed.load(workspace, settings).champion_version
        if champion not in (None, scores.model_version) or not scores_are_served(workspace):
            return "Next: run `patent-spark score`."
    except UserError as error:
        return f"Next: {error}"
    return "Everything is up to date."


if __name__ == "__main__":
    submit("status")

"""Score every live patent with the champion."""

from jobs.cli import submit
from jobs.job import Job
from patent_spark.errors import UserError
from patent_spark.platform.console import say
from training.licensing.champion_scores import labelled_model_name, score_with
from training.lifecycle.registry import champion_version
from training.lifecycle.tracking import tracking


def run(job: Job) -> None:
    workspace = job.workspace
    name = labelled_model_name(workspace, job.settings)
    with tracking(workspace) as tracker:
        champion = champion_version(tracker, name)
        if champion is None:
            raise UserError(f"{name} has no champion. Run `patent-spark promote` first.")
        scores = score_with(workspace, job.settings, champion)
    say(
        f"Scores: {workspace.table('scores').row_count():,} live "
        f"{'simulated ' if scores.simulated else ''}patents with no event by {scores.as_of}"
    )
    counted = workspace.table("scores").query("SELECT count(*) FROM t WHERE status = 'unverified'")
    if unverified := counted[0][0].as_py():
        say(
            f"  {unverified:,} of them are unverified: a fee fell due, and no source says whether "
            "it was paid. Ingest the USPTO's latest MaintFeeEvents.zip."
        )


if __name__ == "__main__":
    submit("score")

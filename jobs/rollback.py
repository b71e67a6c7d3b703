"""Restore the previous champion of one event, and its scores."""

from jobs.cli import submit
from jobs.job import Job
from patent_spark.errors import UserError
from patent_spark.licensing.study import model_name
from patent_spark.platform.console import say
from patent_spark.platform.lock import locked
from training.licensing.champion_scores import restore_scores, score_with
from training.lifecycle.registry import CHAMPION, champion_version, replaced_version, set_tag
from training.lifecycle.retraining.memory import skip_until_new_data
from training.lifecycle.tracking import tracking


def run(job: Job) -> None:
    # It writes, but an event that is given selects, and does not replace the kept ones.
    with locked(job.workspace), job.reading() as job:
        first, *others = job.by_event(kept_order=True)
        if others:
            raise UserError(
                f"{job.workspace.root} has the events {job.settings.label.event}. Say which one "
                f"to roll back, as in --set label.event={first.settings.label.event}."
            )
        _roll_back(first)


def _roll_back(job: Job) -> None:
    workspace, settings = job.workspace, job.settings
    name = model_name(settings.label.event, settings)
    with tracking(workspace) as tracker:
        champion = champion_version(tracker, name)
        previous = champion and replaced_version(tracker, champion)
        if previous is None:
            raise UserError(f"{name} has no earlier champion to go back to.")
        # The alias moves last, so that running this again finishes a rollback that was killed.
        skip_until_new_data(workspace, settings, previous)
        restored = restore_scores(workspace, settings, previous)
        scores = restored or score_with(workspace, settings, previous)
        set_tag(tracker, champion, "decision", "rolled back")
        tracker.client.set_registered_model_alias(name, CHAMPION, previous.version)
    say(
        f"Champion: version {previous.version} of {name}, in place of version {champion.version}. "
        f"Its scores from {scores.as_of} were {'restored' if restored else 'computed anew'}."
    )


if __name__ == "__main__":
    submit("rollback")

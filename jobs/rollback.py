"""Restore the previous champion and its scores."""

from jobs.cli import Job, submit
from patent_spark.errors import UserError
from patent_spark.licensing.scores_provenance import ScoresProvenance
from patent_spark.licensing.study import model_name
from patent_spark.platform.console import say
from training.licensing.champion_scores import restore_scores, score_with
from training.licensing.retraining.memory import hold
from training.registry import CHAMPION, REPLACED, champion_version, set_tag
from training.tracking import tracking


def run(job: Job) -> None:
    workspace, scores = job.workspace, ScoresProvenance.latest(job.workspace)
    name = model_name(job.settings.label.event, job.settings)
    if scores and "event" not in job.settings.label.model_fields_set:
        name = scores.model_name
    with tracking(workspace) as tracker:
        champion = champion_version(tracker, name)
        if champion is None or REPLACED not in champion.tags:
            raise UserError(f"{name} has no earlier champion to go back to.")
        previous = tracker.client.get_model_version(name, champion.tags[REPLACED])
        # The alias moves last, so that running this again finishes a rollback that was killed.
        hold(workspace, name)
        restored = restore_scores(workspace, job.settings, previous)
        scores = restored or score_with(workspace, job.settings, previous)
        set_tag(tracker, champion, "decision", "rolled back")
        tracker.client.set_registered_model_alias(name, CHAMPION, previous.version)
    say(
        f"Champion: version {previous.version} of {name}, in place of version {champion.version}. "
        f"Its scores from {scores.as_of} were {'restored' if restored else 'computed anew'}."
    )


if __name__ == "__main__":
    submit("rollback")

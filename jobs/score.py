"""Score every live patent with the champion."""

from jobs.cli import Job, submit
from patent_spark.errors import UserError
from patent_spark.platform.console import say
from patent_spark.platform.files import fingerprint
from patent_spark.platform.lineage import is_done, pin, recipe
from training.licensing.registry import champion_version, local_bundle, model_name
from training.tracking import tracking


def run(job: Job) -> None:
    workspace = job.workspace
    labels = pin(workspace, "survival", job.settings)
    name = model_name(labels.stamp["settings"]["label.event"])
    with tracking(workspace) as tracker:
        champion = champion_version(tracker, name)
        if champion is None:
            raise UserError(f"{name} has no champion. Run `patent-spark promote` first.")
        bundle = local_bundle(workspace, champion)

    facts = labels.stamp["facts"]
    stamp = recipe({"survival": labels}, job.settings)
    stamp |= {
        "recipe": fingerprint(stamp["recipe"], bundle.name),
        "model_name": name,
        "model_version": int(champion.version),
        "model": champion.tags["model"],
        "as_of": facts["timeline"]["data_end"],
        "simulated": facts["simulated"] or champion.tags["data"] == "simulated",
    }
    if not is_done(workspace, "scores", stamp):
        from patent_spark.licensing.scores import write_scores

        write_scores(workspace, job.settings, bundle, stamp)
    say(
        f"Scores: {workspace.table('scores').row_count():,} live "
        f"{'simulated ' if facts['simulated'] else ''}patents with no event by {stamp['as_of']}"
    )


if __name__ == "__main__":
    submit("score")

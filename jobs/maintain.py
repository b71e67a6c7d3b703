"""Compact the tables, and delete the models and files that nothing needs."""

from jobs.cli import submit
from jobs.job import Job
from patent_spark.damage import check_for_damage
from patent_spark.platform.console import say, say_table, step
from patent_spark.platform.upkeep import compact, vacuum
from training.lifecycle.retention import (
    delete_old_versions,
    delete_unused_folders,
    versions_trained_on,
)
from training.lifecycle.tracking import tracking

# These grow a file at a time. The others are written whole, `features` in an order that matters.
GROWING = ("patents", "conveyances", "fee_events", "publications", "applications", "rejects")


def run(job: Job) -> None:
    workspace, limits = job.workspace, job.settings.maintain
    check_for_damage(workspace)  # an older file may be the only way back
    with tracking(workspace) as tracker:
        for version in delete_old_versions(tracker, limits):
            say(f"Deleted version {version.version} of {version.name}.")
        pinned = versions_trained_on(tracker)

    rows, spark = [], workspace.spark
    for table in workspace.all_tables():
        name, kept = table.path.name, pinned[table.current().table_id]
        grows = name in GROWING or table.path.parent.name == "embeddings"
        with step(f"Tidying {name}"):
            merged = compact(spark, table) if grows else 0
            deleted = vacuum(spark, table, limits.keep_hours, kept)
        rows.append((name, merged, deleted, ", ".join(map(str, sorted(kept)))))
    say_table([("Table", "Files merged", "Files deleted", "Versions kept for models"), *rows])
    say(f"Folders of fitted state that were deleted: {delete_unused_folders(workspace):,}.")


if __name__ == "__main__":
    submit("maintain")

"""Compact the tables, and delete files that no reader or registered model needs."""

from jobs.cli import Job, submit
from patent_spark.answers.catalogue import latest_catalogue
from patent_spark.licensing.study import Study
from patent_spark.platform.console import say_table, step
from patent_spark.platform.storage import remove_folder, remove_siblings
from patent_spark.platform.upkeep import all_tables, compact, vacuum
from training.licensing.registry import versions_trained_on
from training.tracking import tracking

# These grow a file at a time. The others are written whole, `features` in an order that matters.
GROWING = ("patents", "conveyances", "publications", "applications", "rejects")


def run(job: Job) -> None:
    workspace, study = job.workspace, Study.latest(job.workspace)
    with tracking(workspace) as tracker:
        pinned = versions_trained_on(tracker, workspace)
    if study:  # it may not be registered yet
        pinned["features"].add(study.provenance.features_version)

    rows, spark = [], workspace.spark
    for table in all_tables(workspace):
        name = table.path.name
        grows = name in GROWING or table.path.parent.name == "embeddings"
        with step(f"Tidying {name}"):
            merged = compact(spark, table) if grows else 0
            deleted = vacuum(spark, table, job.settings.maintain.keep_hours, pinned[name])
        rows.append((name, merged, deleted, ", ".join(map(str, sorted(pinned[name])))))
    for folder in workspace.root.glob("studies/*"):
        if study and folder.name not in (study.provenance.recipe, "latest.json"):
            remove_folder(folder)
    if answers := latest_catalogue(workspace):  # the registry keeps the earlier champions
        remove_siblings(workspace.root / answers["bundle"])
    say_table([("Table", "Files merged", "Files deleted", "Versions kept for models"), *rows])


if __name__ == "__main__":
    submit("maintain")

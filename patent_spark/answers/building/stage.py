"""Keeps the catalogue and the tables `comparables` and `candidates` in step with `scores`."""

from pathlib import Path

from patent_spark.answers.catalogue import FORMAT_VERSION, latest_catalogue, pointer_file
from patent_spark.licensing.features.featuriser import Featuriser, featuriser_file
from patent_spark.licensing.history.stage import current_history
from patent_spark.platform.console import step
from patent_spark.platform.files import fingerprint, is_finished, local_copy, new_folder, write_json
from patent_spark.platform.lineage import code_version, is_behind, is_done
from patent_spark.platform.scratch import scratch_space
from patent_spark.platform.storage import remove_siblings
from patent_spark.platform.workspace import Workspace
from patent_spark.settings import Settings

TABLES = ("comparables", "candidates")
OF_SCORES = ("model_name", "model_version", "model", "as_of", "simulated")


def write_answers(workspace: Workspace, settings: Settings, bundle: Path) -> None:
    """For the present `scores`, which the model in `bundle` gave."""
    name = _catalogue(workspace, settings, bundle)
    stamp = {"recipe": fingerprint(name, settings.answers.patents)}
    if all(is_done(workspace, table, stamp) for table in TABLES):
        return
    from patent_spark.answers.building.tables import write_tables

    scores, wanted = workspace.table("scores"), settings.answers.patents
    count = scores.row_count() if wanted is None else min(wanted, scores.row_count())
    stamp["simulated"] = (latest_catalogue(workspace) or {})["simulated"]
    with step("Finding comparables and candidates"):
        write_tables(workspace, workspace.root / "catalogue" / name, count, stamp)


def _catalogue(workspace: Workspace, settings: Settings, bundle: Path) -> str:
    scores, features = (workspace.table(name).last_commit() for name in ("scores", "features"))
    assert scores and features
    name = fingerprint(scores.identity, features.identity, code_version())
    folder = workspace.root / "catalogue" / name
    if is_finished(folder) and (latest_catalogue(workspace) or {}).get("name") == name:
        return name
    from patent_spark.answers.building.catalogue import Cataloguer
    from patent_spark.licensing.labels.stage import write_events
    from patent_spark.licensing.scores import scored_label

    label = scored_label(bundle, scores.stamp)
    about = {key: scores.stamp[key] for key in OF_SCORES} | {
        "event": label.event,
        "origin": label.origin,
        "bundle": f"{bundle.parent.name}/{bundle.name}",
        "name": name,
    }
    if not is_finished(folder):
        # Only after an ingest: a needless join would put the labels out of date.
        if is_behind(workspace, "events", settings):
            write_events(workspace, settings)
        history = local_copy(current_history(workspace, settings))
        featuriser = Featuriser.load(featuriser_file(workspace, features.stamp["featuriser"]))
        with scratch_space(workspace) as scratch, new_folder(folder) as partial:
            cataloguer = Cataloguer(workspace, scratch, history, partial)
            cataloguer.write(featuriser, label, about["as_of"])
    write_json(pointer_file(workspace), {"format_version": FORMAT_VERSION, **about})
    remove_siblings(folder)
    return name

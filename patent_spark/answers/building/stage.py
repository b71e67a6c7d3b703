"""Keeps the catalogue and the tables `comparables` and `candidates` in step with `scores`."""

from pathlib import Path

from patent_spark.answers.catalogue import (
    FORMAT_VERSION,
    catalogues_folder,
    latest_catalogue,
    pointer_file,
)
from patent_spark.licensing.features.featuriser import Featuriser, featuriser_file
from patent_spark.licensing.history.stage import current_history
from patent_spark.licensing.labels.summary import FeaturesProvenance
from patent_spark.licensing.scoring.provenance import ScoresProvenance
from patent_spark.platform.console import step
from patent_spark.platform.files import is_finished, local_copy, new_folder, write_json
from patent_spark.platform.leases import remove_all_but
from patent_spark.platform.provenance import PROVENANCE_FILE, is_behind, is_done
from patent_spark.platform.scratch import scratch_space
from patent_spark.platform.stages import ANSWERS, CATALOGUE
from patent_spark.platform.storage import is_remote
from patent_spark.platform.workspace import Workspace
from patent_spark.settings import Settings

TABLES = ("comparables", "candidates")
OF_SCORES = {"model_name", "model_version", "model", "as_of", "simulated"}


def write_answers(workspace: Workspace, settings: Settings, bundle: Path) -> None:
    """For the present `scores`, which the model in `bundle` gave."""
    name = _catalogue(workspace, settings, bundle)
    provenance = ANSWERS.provenance(
        settings, {"scores": workspace.table("scores").current(), "catalogue": name}
    )
    if all(is_done(workspace, table, provenance) for table in TABLES):
        return
    from patent_spark.answers.building.tables import write_tables

    scores, wanted = workspace.table("scores"), settings.answers.patents
    count = scores.row_count() if wanted is None else min(wanted, scores.row_count())
    with step("Finding comparables and candidates"):
        write_tables(workspace, catalogues_folder(workspace) / name, count, provenance)


def _catalogue(workspace: Workspace, settings: Settings, bundle: Path) -> str:
    inputs = {name: workspace.table(name).current() for name in ("scores", "features")}
    provenance = CATALOGUE.provenance(settings, inputs)
    name, scores = provenance.recipe, ScoresProvenance.of(inputs["scores"])
    folder = catalogues_folder(workspace) / name
    previous = (latest_catalogue(workspace) or {}).get("name", "")
    if is_finished(folder) and previous == name:
        return name
    from patent_spark.answers.building.catalogue import Cataloguer
    from patent_spark.licensing.labels.stage import write_events
    from patent_spark.licensing.scoring.stage import scored_label

    label = scored_label(bundle, scores)
    about = scores.model_dump(mode="json", include=OF_SCORES) | {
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
        features = FeaturesProvenance.of(inputs["features"])
        featuriser = Featuriser.load(featuriser_file(workspace, features.featuriser))
        with scratch_space(workspace) as scratch, new_folder(folder) as partial:
            cataloguer = Cataloguer(workspace, scratch, history, partial)
            cataloguer.write(featuriser, label, about["as_of"])
            write_json(partial / PROVENANCE_FILE, provenance.as_json())
    write_json(pointer_file(workspace), {"format_version": FORMAT_VERSION, **about})
    # Nothing tells whether a reader is still copying a remote catalogue.
    remove_all_but(folder.parent, [name, previous] if is_remote(folder) else [name])
    return name

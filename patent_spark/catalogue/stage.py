"""Keeps the catalogue's licensing parts in step with `scores`."""

from functools import partial
from pathlib import Path

from patent_spark.catalogue.contents import RECORDS, PartProvenance, scores_part
from patent_spark.catalogue.writer import Part, is_current, replace_parts
from patent_spark.licensing.features.featuriser import Featuriser, featuriser_file
from patent_spark.licensing.history.stage import SOURCES, current_history, history_provenance
from patent_spark.licensing.labels.summary import FeaturesProvenance
from patent_spark.licensing.scoring.provenance import ScoresProvenance
from patent_spark.platform.provenance import is_behind
from patent_spark.platform.scratch import scratch_space
from patent_spark.platform.stages import RECORDS_CATALOGUE, SCORES_CATALOGUE
from patent_spark.platform.workspace import Workspace
from patent_spark.settings import Settings

OF_SCORES = {"model_name", "model_version", "model", "as_of", "simulated"}


def catalogue_scores(workspace: Workspace, settings: Settings, bundle: Path) -> PartProvenance:
    """For the present `scores`, which the model in `bundle` gave."""
    # `rollback` must work after an ingest, and an upgrade before there is any `legal_status`.
    if any(is_behind(workspace, name, settings) for name in ("events", "parties", "legal_status")):
        from patent_spark.licensing.ownership.stage import write_ownership

        write_ownership(workspace, settings)
    commits = {name: workspace.table(name).current() for name in ("scores", "features")}
    history = history_provenance(workspace, settings)
    status = workspace.table("legal_status").current()
    shared = RECORDS_CATALOGUE.provenance(settings, {"history": history, "legal_status": status})
    records = PartProvenance(**dict(shared))
    scores = PartProvenance(
        **dict(SCORES_CATALOGUE.provenance(settings, {**commits, "records": records}))
    )
    has_records = is_current(workspace, RECORDS, records)
    if has_records and is_current(workspace, scores_part(workspace), scores):
        return scores

    # Imported only now, so that a run with nothing to do needs no Spark.
    from patent_spark.catalogue.inputs import Inputs
    from patent_spark.catalogue.records_part import write_records
    from patent_spark.catalogue.scores_part import write_scores
    from patent_spark.licensing.scoring.stage import scored_label

    scored = ScoresProvenance.of(commits["scores"])
    label = scored_label(bundle, scored)
    about = scored.model_dump(mode="json", include=OF_SCORES) | {
        "event": label.event,
        "origin": label.origin,
        "bundle": f"{bundle.parent.name}/{bundle.name}",
    }
    features = FeaturesProvenance.of(commits["features"])
    featuriser = Featuriser.load(featuriser_file(workspace, features.featuriser))
    commits |= {name: workspace.table(name).current() for name in (*SOURCES, "legal_status")}
    folder = current_history(workspace, settings)
    with scratch_space(workspace) as scratch:
        inputs = Inputs(workspace, commits, folder, scratch)
        parts = [] if has_records else [Part(RECORDS, records, partial(write_records, inputs))]
        write = partial(write_scores, inputs, featuriser, label, about["as_of"])
        parts.append(
            Part(scores_part(workspace), scores.model_copy(update={"about": about}), write)
        )
        replace_parts(workspace, parts)
    return scores

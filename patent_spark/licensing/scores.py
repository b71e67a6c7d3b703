"""Writes the table `scores`: every live patent, by one registered model."""

from datetime import date
from pathlib import Path
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from patent_spark.licensing.features.featuriser import Featuriser
from patent_spark.licensing.features.stage import featurise, utility_patents, with_text_hash
from patent_spark.licensing.labels.survival import event_records
from patent_spark.licensing.predictor import bundle_description
from patent_spark.licensing.scoring import predict_from_date
from patent_spark.platform.console import step
from patent_spark.platform.lineage import pin
from patent_spark.platform.workspace import Workspace
from patent_spark.settings import Settings
from patent_spark.text.embeddings import with_embeddings


def write_scores(
    workspace: Workspace, settings: Settings, bundle: Path, stamp: dict[str, Any]
) -> None:
    """Score the patents that are in force, and have had no event, on the date `stamp["as_of"]`."""
    about = bundle_description(bundle)
    event, origin = about["event"], about["origin"]
    as_of = date.fromisoformat(stamp["as_of"])
    inputs = {name: pin(workspace, name, settings) for name in ("patents", "events")}
    patents, events = (workspace.read(name, commit) for name, commit in inputs.items())
    past = event_records(events, patents, event, origin).where(F.col("recorded_on") <= as_of)
    features = features_for(workspace, settings, bundle)
    scores = predict_from_date(features, bundle / "model", origin, as_of)
    # The join comes second, so that it moves four columns and not the vectors.
    scores = scores.join(past.select("patent_id"), "patent_id", "left_anti")
    described = scores.withColumns(
        {"model_version": F.lit(stamp["model_version"]), "as_of": F.lit(as_of)}
    )
    with step("Scoring live patents"):
        workspace.table("scores").overwrite(described, stamp)


def features_for(
    workspace: Workspace, settings: Settings, bundle: Path, granted_from: date | None = None
) -> DataFrame:
    """The stored features if they are this model's own, and otherwise the same computed anew."""
    featuriser = Featuriser.load(bundle / "featuriser.json")
    patents, stored = pin(workspace, "patents", settings), workspace.table("features").last_commit()
    wanted = F.col("grant_date") >= granted_from if granted_from else F.lit(True)
    if (
        stored
        and stored.stamp.get("featuriser") == featuriser.identity
        and stored.stamp["inputs"]["patents"] == patents.identity
    ):
        return workspace.read("features", stored).where(wanted)
    encoder = bundle / featuriser.encoder if featuriser.encoder else None
    rows = with_text_hash(
        workspace, settings, encoder, utility_patents(workspace, patents).where(wanted)
    )
    embedded = with_embeddings(workspace, encoder, rows)
    return featurise(embedded, featuriser, ["patent_id", "filing_date", "grant_date"])

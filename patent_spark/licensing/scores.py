"""Writes the table `scores`: every live patent, by one registered model."""

from datetime import date
from pathlib import Path
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from patent_spark.licensing.features.stage import featurise, utility_patents, with_text_hash
from patent_spark.licensing.labels.survival import event_records
from patent_spark.licensing.predictor import Predictor
from patent_spark.licensing.scoring import predict_from_date
from patent_spark.platform.console import step
from patent_spark.platform.lineage import pin
from patent_spark.platform.tables import Commit
from patent_spark.platform.workspace import Workspace
from patent_spark.settings import Settings
from patent_spark.text.embeddings import with_embeddings


def write_scores(
    workspace: Workspace, settings: Settings, bundle: Path, stamp: dict[str, Any]
) -> None:
    """Score the patents that are in force, and have had no event, on the date `stamp["as_of"]`."""
    predictor = Predictor(bundle)
    event, origin = predictor.about["event"], predictor.about["origin"]
    as_of = date.fromisoformat(stamp["as_of"])
    inputs = {name: pin(workspace, name, settings) for name in ("patents", "events")}
    patents, events = (workspace.read(name, commit) for name, commit in inputs.items())
    past = event_records(events, patents, event, origin).where(F.col("recorded_on") <= as_of)
    features = _features(workspace, predictor, inputs["patents"])
    scores = predict_from_date(features, bundle / "model", origin, as_of)
    # The join comes second, so that it moves four columns and not the vectors.
    scores = scores.join(past.select("patent_id"), "patent_id", "left_anti")
    described = scores.withColumns(
        {"model_version": F.lit(stamp["model_version"]), "as_of": F.lit(as_of)}
    )
    with step("Scoring live patents"):
        workspace.table("scores").overwrite(described, stamp)


def _features(workspace: Workspace, predictor: Predictor, patents: Commit) -> DataFrame:
    """The stored features if they are this model's own, and otherwise the same computed anew."""
    stored = workspace.table("features").last_commit()
    if (
        stored
        and stored.stamp.get("featuriser") == predictor.featuriser.identity
        and stored.stamp["inputs"]["patents"] == patents.identity
    ):
        return workspace.read("features", stored)
    encoder = predictor.encoder_folder
    rows = with_text_hash(workspace, encoder, utility_patents(workspace, patents))
    embedded = with_embeddings(workspace, encoder, rows)
    return featurise(embedded, predictor.featuriser, ["patent_id", "filing_date", "grant_date"])

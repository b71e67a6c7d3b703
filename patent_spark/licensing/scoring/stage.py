"""Writes the table `scores`: every live patent, by one registered model."""

from datetime import date
from pathlib import Path

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from patent_spark.licensing.features.featuriser import Featuriser
from patent_spark.licensing.features.stage import featurise, utility_patents, with_text_hash
from patent_spark.licensing.history.stage import current_history
from patent_spark.licensing.labels.events import with_is_event
from patent_spark.licensing.labels.summary import FeaturesProvenance
from patent_spark.licensing.ownership.legal_status import ALIVE
from patent_spark.licensing.predictor import bundle_description
from patent_spark.licensing.scoring.in_spark import DESCRIBED, predict_from_date
from patent_spark.licensing.scoring.provenance import ScoresProvenance
from patent_spark.platform.console import step
from patent_spark.platform.provenance import pin
from patent_spark.platform.workspace import Workspace
from patent_spark.settings import Settings
from patent_spark.settings.sections import LabelSettings
from patent_spark.text.embeddings import with_embeddings


def write_scores(
    workspace: Workspace, settings: Settings, bundle: Path, provenance: ScoresProvenance
) -> None:
    """Score the patents that are in force, and have had no event, on the day `as_of`."""
    as_of, label = provenance.as_of, scored_label(bundle, provenance)
    events, patents, status = (
        workspace.read(name, pin(workspace, name, settings))
        for name in ("events", "patents", "legal_status")
    )
    features = features_for(workspace, settings, bundle)
    history = current_history(workspace, settings)
    with step("Scoring live patents"):
        past = with_is_event(events, patents, label).where(
            F.col("is_event") & (F.col("recorded_on") <= as_of)
        )
        live = status.where(F.col("status").isin(*ALIVE))
        waiting = live.join(F.broadcast(past.select("patent_id")), "patent_id", "left_anti")
        if label.own_patents_only:
            waiting = waiting.join(patents.where("is_own"), "patent_id", "left_semi")
        known = waiting.select(
            F.col("patent_id").try_cast("long").alias("key"),
            (F.col("status") == "in_force").alias("is_verified"),
            *("expires_on", "fees_paid", "fees_known_on"),
        )
        ordered = known.dropna(subset="key").toArrow().sort_by("key").combine_chunks()
        scores = predict_from_date(features, ordered, bundle, history, as_of)
        version = {"model_version": F.lit(provenance.model_version), "as_of": F.lit(as_of)}
        workspace.table("scores").overwrite(scores.withColumns(version), provenance)


def scored_label(bundle: Path, provenance: ScoresProvenance) -> LabelSettings:
    """The event that the scores with this provenance are of."""
    about, used = bundle_description(bundle), provenance.settings
    return LabelSettings(
        event=about["event"],
        origin=about["origin"],
        match_applications=used["label.match_applications"],
        own_patents_only=used.get("label.own_patents_only", False),
    )


def features_for(
    workspace: Workspace, settings: Settings, bundle: Path, granted_from: date | None = None
) -> DataFrame:
    """The stored features if they are this model's own, and otherwise the same computed anew."""
    featuriser = Featuriser.load(bundle / "featuriser.json")
    patents, stored = pin(workspace, "patents", settings), workspace.table("features").last_commit()
    wanted = F.col("grant_date") >= granted_from if granted_from else F.lit(True)
    if stored:
        made = FeaturesProvenance.of(stored)
        if (made.featuriser, made.inputs["patents"]) == (featuriser.identity, patents.identity):
            return workspace.read("features", stored).where(wanted)
    encoder = bundle / featuriser.encoder if featuriser.encoder else None
    rows = with_text_hash(
        workspace, settings, encoder, utility_patents(workspace, patents).where(wanted)
    )
    embedded = with_embeddings(workspace, encoder, rows)
    return featurise(embedded, featuriser, DESCRIBED)

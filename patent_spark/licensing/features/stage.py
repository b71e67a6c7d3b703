"""Writes the table `features`, laid out for streaming."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from patent_spark.licensing.features.featuriser import (
    COUNTS,
    INPUT_COLUMNS,
    Featuriser,
    featuriser_file,
)
from patent_spark.licensing.features.fitting import fit_featuriser
from patent_spark.licensing.history.landmarks import LANDMARK_COLUMNS, landmarks
from patent_spark.licensing.history.stage import current_history, worker_history
from patent_spark.licensing.labels.summary import FeaturesProvenance, LabelsProvenance
from patent_spark.platform.console import step
from patent_spark.platform.provenance import is_done, pin
from patent_spark.platform.stages import FEATURES
from patent_spark.platform.tables import Commit, session_settings
from patent_spark.platform.workspace import Workspace
from patent_spark.records.schemas import ddl
from patent_spark.settings import Settings
from patent_spark.text.cache import text_hash
from patent_spark.text.embeddings import (
    VECTOR_FILES,
    embed_new_texts,
    forget_other_fitted_encoders,
    prepare_encoder,
    with_embeddings,
)

UNLABELLED = "unlabelled"  # the split of patents that are scored but not at risk in the study
ROWS_PER_TASK = 100_000
# Small row groups let an epoch read just its sample.
LAYOUT = VECTOR_FILES | {
    "parquet.block.row.count.limit": "4096",
    "parquet.enable.dictionary#text": "false",
    "parquet.column.statistics.enabled#text": "false",
    "parquet.enable.dictionary#history": "false",
    "parquet.column.statistics.enabled#history": "false",
}


@dataclass(frozen=True)
class LookingBack:
    """Gives training patents their history at several ages."""

    history: Path
    event: str
    origin: str

    def __call__(self, rows: pa.RecordBatch) -> dict[str, pa.Array]:
        return landmarks(worker_history(self.history), rows, self.event, self.origin)


def write_features(workspace: Workspace, settings: Settings) -> None:
    """Fit the featuriser and apply it to every utility patent, unless nothing has changed."""
    inputs = {name: pin(workspace, name, settings) for name in ("patents", "survival")}
    provenance = FEATURES.provenance(settings, inputs)
    if is_done(workspace, "features", provenance):
        return
    survival = LabelsProvenance.of(inputs["survival"])
    patents = utility_patents(workspace, inputs["patents"])
    labels = workspace.read("survival", inputs["survival"]).select(
        "patent_id", "split", "event", "duration_days", "follow_up_days"
    )
    looking_back = LookingBack(
        current_history(workspace, settings), survival.event, survival.origin
    )
    encoder = None
    if "text" not in settings.features.drop:
        early = patents.where(F.col("grant_date") < survival.labels.timeline.validation_from)
        encoder = prepare_encoder(workspace, settings.text, early.selectExpr("abstract AS text"))
    rows = with_text_hash(workspace, settings, encoder, patents).join(labels, "patent_id", "left")
    rows = rows.fillna({"split": UNLABELLED, "event": False}).persist()
    with step("Fitting vocabularies and scales"):
        training = rows.where("split = 'train'")
        featuriser = fit_featuriser(workspace, training, encoder, settings.features)
    provenance = FeaturesProvenance(
        **dict(provenance), labels=survival.labels, featuriser=featuriser.identity
    )
    featuriser.save(featuriser_file(workspace, featuriser.identity))
    with step("Writing features"), session_settings(workspace.spark, LAYOUT):
        embedded = with_embeddings(workspace, encoder, rows)
        features = _shuffled_features(embedded, featuriser, looking_back, survival.labels.patents)
        workspace.table("features").overwrite(features, provenance, ["split", "event"])
    rows.unpersist()
    if encoder:
        forget_other_fitted_encoders(workspace, encoder)


def current_featuriser(workspace: Workspace, settings: Settings) -> Featuriser:
    """The featuriser of the `features` table, which must be up to date."""
    identity = FeaturesProvenance.of(pin(workspace, "features", settings)).featuriser
    return Featuriser.load(featuriser_file(workspace, identity))


def utility_patents(workspace: Workspace, commit: Commit) -> DataFrame:
    """The columns that the featuriser needs, of the patents that get a score."""
    patents = workspace.read("patents", commit).where("patent_type = 'utility'")
    dates = ("filing_date", "grant_date")
    owner = F.get("assignees", 0).alias("owner")
    return patents.select("patent_id", owner, *dates, *COUNTS, "cpc", "assignees", "abstract")


def with_text_hash(
    workspace: Workspace, settings: Settings, encoder: Path | None, patents: DataFrame
) -> DataFrame:
    """`patents` with `text_hash` in place of `abstract`, which is embedded if it was not yet."""
    if encoder:
        embed_new_texts(workspace, encoder, patents, "abstract", settings.checkpoint.seconds)
    return patents.select("*", text_hash("abstract")).drop("abstract")


def featurise(
    rows: DataFrame,
    featuriser: Featuriser,
    kept: Sequence[str],
    looking_back: LookingBack | None = None,
) -> DataFrame:
    """The columns `kept` and the model inputs, in the order of `rows`."""
    shared = rows.sparkSession.sparkContext.broadcast(featuriser)

    def transform(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            columns = {c: batch[c] for c in kept} | shared.value.transform(batch)
            yield pa.record_batch(columns | (looking_back(batch) if looking_back else {}))

    types = dict(rows.dtypes)
    added = INPUT_COLUMNS | (LANDMARK_COLUMNS if looking_back else {})
    return rows.mapInArrow(transform, ddl({c: types[c] for c in kept} | added))


def _shuffled_features(
    rows: DataFrame, featuriser: Featuriser, looking_back: LookingBack, patent_count: int
) -> DataFrame:
    """Features in the order of a hash, so that any run of rows is a random sample.

    Each task takes a range of hashes, so the order is the same however many tasks there are.
    """
    tasks = max(2, -(-patent_count // ROWS_PER_TASK))
    order = F.shiftrightunsigned(F.xxhash64("patent_id"), 32)
    described = rows.select(
        "*",
        order.alias("shuffle_key"),
        F.substring(F.get("cpc", 0), 1, 1).alias("cpc_section"),
    )
    placed = described.repartitionById(tasks, F.shiftright(order * tasks, 32).cast("int"))
    kept = [c for c in placed.columns if c not in (*COUNTS, "cpc", "assignees", "embedding")]
    features = featurise(placed, featuriser, kept, looking_back)
    return features.sortWithinPartitions("split", "event", "shuffle_key", "patent_id")

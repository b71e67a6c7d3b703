"""Embeds each text once in Spark, keyed by its hash and the encoder."""

import hashlib
from functools import lru_cache
from pathlib import Path

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from patent_spark.platform.arrays import combine_chunks
from patent_spark.platform.console import step
from patent_spark.platform.files import fingerprint, is_finished, local_copy, new_folder
from patent_spark.platform.storage import remove_folder
from patent_spark.platform.tables import Table, session_settings
from patent_spark.platform.workspace import Workspace
from patent_spark.settings.sections import TextSettings
from patent_spark.text import lsa
from patent_spark.text.cache import TextCache
from patent_spark.text.encoder import Encoder, embed, load_encoder

TEXTS_AT_ONCE = 2_500
# Vectors do not compress, and trying costs more time than writing them.
VECTOR_FILES = {"spark.sql.parquet.compression.codec": "uncompressed"}


def prepare_encoder(workspace: Workspace, settings: TextSettings, training: DataFrame) -> Path:
    """The folder of the encoder that the settings name. `training` has the column `text`."""
    encoders = workspace.root / "encoders"
    if settings.encoder != "lsa":
        folder = encoders / f"model-{fingerprint(settings.model_dump(), _files(settings.encoder))}"
        if not is_finished(folder):
            from patent_spark.text import transformer

            with step("Loading the text encoder"), new_folder(folder) as partial:
                transformer.store(settings, partial)
        return folder
    texts = training.where(F.trim("text") != "").select("text")
    sample = combine_chunks(stable_sample(texts, "text", lsa.SAMPLE_TEXTS).toArrow()["text"])
    content = hashlib.sha256("\0".join(sample.to_pylist()).encode()).hexdigest()
    folder = encoders / f"lsa-{fingerprint(content, settings.dimensions)}"
    if not is_finished(folder):
        with step(f"Fitting the text encoder on {len(sample):,} texts"), new_folder(folder) as new:
            lsa.fit(sample if len(sample) else pa.array([" "]), settings.dimensions, new)
    return folder


def stable_sample(rows: DataFrame, key: str, size: int) -> DataFrame:
    """At most `size` rows, chosen and ordered by the hash of `key`, whatever the partitioning."""
    return rows.orderBy(F.xxhash64(key), key).limit(size)


def embed_new_texts(
    workspace: Workspace, encoder: Path, rows: DataFrame, column: str, round_seconds: float
) -> None:
    """Add to the cache those texts in `column` that it lacks, with a commit after each round."""

    def vectors(texts: pa.Array) -> dict[str, pa.Array]:
        return {"embedding": embed(_worker_encoder(encoder), texts)}

    cache = TextCache(_cache(workspace, encoder.name), vectors, "embedding binary", TEXTS_AT_ONCE)
    with step("Embedding new texts"), session_settings(workspace.spark, VECTOR_FILES):
        cache.fill(rows, column, round_seconds)


def with_embeddings(workspace: Workspace, encoder: Path | None, rows: DataFrame) -> DataFrame:
    """`rows` with the cached `embedding` in place of `text_hash`; null if there is no encoder."""
    if encoder is None:
        return rows.withColumn("embedding", F.lit(None).cast("binary")).drop("text_hash")
    cache = _cache(workspace, encoder.name).read(workspace.spark)
    return rows.join(cache, "text_hash", "left").drop("text_hash")


def forget_other_fitted_encoders(workspace: Workspace, encoder: Path) -> None:
    """Each new fit would leave gigabytes behind that take minutes to compute again."""
    for cache in workspace.root.glob("embeddings/lsa-*"):
        if cache.name != encoder.name:
            remove_folder(cache)


@lru_cache(maxsize=1)
def _worker_encoder(folder: Path) -> Encoder:
    """Spark reuses its Python workers, so each loads an encoder once."""
    return load_encoder(local_copy(folder))


def _cache(workspace: Workspace, encoder_name: str) -> Table:
    return Table(workspace.root / "embeddings" / encoder_name)


def _files(name: str) -> list[tuple[str, int, int]]:
    """So that a folder whose model was replaced is not taken for the old one."""
    files = sorted(path for path in Path(name).rglob("*") if path.is_file())
    return [(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in files]

"""Writes the table `application_features`. No outcome goes into any of its features."""

from collections.abc import Iterator, Sequence
from functools import partial

import pyarrow as pa
from pyspark import StorageLevel
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from patent_spark.errors import UserError
from patent_spark.patentability.description import DESCRIBED, describe
from patent_spark.patentability.leaks import as_seen_by_models, telling_fields
from patent_spark.patentability.names import WORD_AGE
from patent_spark.patentability.outcomes import count_outcomes
from patent_spark.patentability.provenance import DescriptionProvenance
from patent_spark.patentability.word_age import WordAges, as_days, earliest_uses, word_ages_file
from patent_spark.platform.arrays import combine_chunks
from patent_spark.platform.console import step
from patent_spark.platform.files import fingerprint
from patent_spark.platform.provenance import is_done
from patent_spark.platform.stages import APPLICATION_FEATURES
from patent_spark.platform.tables import Commit, Table, session_settings
from patent_spark.platform.workspace import Workspace
from patent_spark.records.arrays import null_unless
from patent_spark.records.schemas import APPLICATIONS, ddl
from patent_spark.settings import Settings
from patent_spark.settings.sections import TextSettings
from patent_spark.text import syntax
from patent_spark.text.cache import TextCache, text_hash
from patent_spark.text.embeddings import embed_new_texts, prepare_encoder, with_embeddings
from patent_spark.text.english_model import require_english_model
from patent_spark.text.parsing import model_versions
from patent_spark.text.words import Bag

TABLE = "application_features"
CARRIED = (
    "application_id",
    "key",
    "filing_date",
    "decided_on",
    "label",
    "ipc",
    "applicant",
    "firm",
)
BATCH_ROWS = 500  # of whole applications
MAX_WORDS = 2_000_000  # with an age: the earliest to become common
LAYOUT = {
    "spark.sql.parquet.columnarReaderBatchSize": str(BATCH_ROWS),
    "spark.sql.execution.arrow.maxRecordsPerBatch": "5000",
    "spark.sql.files.maxRecordsPerFile": "20000",
}


def write_application_features(workspace: Workspace, settings: Settings) -> Commit:
    """Describe every application, unless nothing has changed."""
    applications, own = workspace.table("applications").last_commit(), settings.patentability
    if applications is None:
        raise UserError(
            f"{workspace.root} has no applications. Give files that hold some, as in "
            "`patent-spark patentability PATH`; docs/patentability.md lists the sources."
        )
    wanted = APPLICATION_FEATURES.provenance(settings, {"applications": applications})
    ages = word_ages_file(workspace.root, wanted.recipe)
    if not (is_done(workspace, TABLE, wanted) and ages.exists()):
        source = workspace.table("applications")
        provenance = DescriptionProvenance(
            **dict(wanted),
            withheld=telling_fields(source, applications.version),
            counts=count_outcomes(source, applications.version),
            encoder=None,
        )
        if len(source.query("SELECT 1 FROM t WHERE language = 'en' LIMIT 1", applications.version)):
            require_english_model()
        with session_settings(workspace.spark, LAYOUT):
            described = _described(workspace, applications, provenance.withheld, own.main_part)
            try:
                _complete(
                    workspace, settings, described.persist(StorageLevel.DISK_ONLY), provenance
                )
            finally:
                described.unpersist()
    return workspace.table(TABLE).current()


def _complete(
    workspace: Workspace, settings: Settings, rows: DataFrame, provenance: DescriptionProvenance
) -> None:
    """Add what needs the whole corpus or a cache, and commit."""
    own, seconds = settings.patentability, settings.checkpoint.seconds
    with step(f"Reading the text of {provenance.counts['applications']:,} applications"):
        ages = _word_ages(rows, own.rare_below)
        ages.save(word_ages_file(workspace.root, provenance.recipe))
    parses = parse_cache(workspace)
    with step("Parsing new texts"):
        parses.fill(rows, "main_part", seconds)
    encoder = None
    if own.encoder != "lsa":
        encoder = prepare_encoder(workspace, TextSettings(encoder=own.encoder), rows)
        embed_new_texts(workspace, encoder, rows, "summary", seconds)
        provenance = provenance.model_copy(update={"encoder": encoder.name})
    with step("Writing application_features"):
        parsed = rows.select("*", text_hash("main_part")).drop("main_part")
        parsed = parsed.join(parses.table.read(workspace.spark), "text_hash", "left")
        keyed = parsed.drop("text_hash").select("*", text_hash("summary"))
        features = _with_word_ages(with_embeddings(workspace, encoder, keyed), ages)
        workspace.table(TABLE).overwrite(features, provenance)


def parse_cache(workspace: Workspace) -> TextCache:
    """Another release of a parser starts another cache."""
    name = f"syntax-{fingerprint(syntax.VERSION, model_versions())}"
    columns = ddl(dict.fromkeys(syntax.COUNTS, "int"))
    return TextCache(
        Table(workspace.root / "embeddings" / name), syntax.syntax_counts, columns, 200
    )


def _described(
    workspace: Workspace, commit: Commit, withheld: Sequence[str], parsed: Sequence[str]
) -> DataFrame:
    columns = {name: APPLICATIONS[name] for name in CARRIED} | DESCRIBED
    applications = workspace.read("applications", commit)
    return applications.mapInArrow(partial(_describe, withheld, parsed), ddl(columns))


def _describe(
    withheld: Sequence[str], parsed: Sequence[str], batches: Iterator[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    for batch in (part for b in batches for part in pa.table(b).to_batches(BATCH_ROWS)):
        # Without text as filed, the title is that of the grant.
        title = null_unless(batch["title"], batch["language"].is_valid())
        rows = pa.table(batch).drop_columns("title").append_column("title", title)
        rows = as_seen_by_models(rows, withheld)
        carried = {name: combine_chunks(rows[name]) for name in CARRIED}
        yield pa.record_batch(carried | describe(rows, parsed))


def _word_ages(rows: DataFrame, rare_below: int) -> WordAges:
    def first_uses(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            bag, days = Bag.of_words(batch["words"]), as_days(batch["filing_date"])
            yield earliest_uses(bag, days, rare_below)

    uses = rows.select("words", "filing_date").mapInArrow(first_uses, "word string, day int")
    turn = F.row_number().over(Window.partitionBy("word").orderBy("day"))
    early = uses.select("*", turn.alias("turn")).where(F.col("turn") <= rare_below)
    words = early.groupBy("word").agg(
        F.min("day").alias("first_day"),
        F.max("day").alias("common_after"),
        F.max("turn").alias("n"),
    )
    common = words.where(F.col("n") == rare_below).drop("n")
    return WordAges(common.orderBy("common_after", "word").limit(MAX_WORDS).toArrow())


def _with_word_ages(rows: DataFrame, ages: WordAges) -> DataFrame:
    shared = rows.sparkSession.sparkContext.broadcast(ages)

    def add(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            bag, days = Bag.of_words(batch["words"]), as_days(batch["filing_date"])
            own = dict(zip(batch.column_names, batch.columns, strict=True))
            yield pa.record_batch(own | shared.value.histograms(bag, days))

    return rows.mapInArrow(add, ddl(dict(rows.dtypes) | dict.fromkeys(WORD_AGE, "float")))

"""One training: its models, held-out scores and figures, in a folder that never changes."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from patent_spark.patentability import feature_table, predictor
from patent_spark.patentability.models import save_model
from patent_spark.patentability.names import MODELS
from patent_spark.patentability.outcomes import label_notes
from patent_spark.patentability.provenance import DescriptionProvenance
from patent_spark.patentability.scores import feature_files
from patent_spark.patentability.word_age import word_ages_file
from patent_spark.platform.console import step
from patent_spark.platform.files import local_copy, new_folder, write_json
from patent_spark.platform.tables import Commit
from patent_spark.platform.workspace import Workspace
from patent_spark.settings.patentability import PatentabilitySettings
from patent_spark.text.encoder import encoder_description
from training.patentability.evaluation import evaluate
from training.patentability.folds import RANDOM, plan_cohort
from training.patentability.report import sentences
from training.patentability.validation import Validation

HELD_OUT_FILE, METRICS_FILE = "held_out.parquet", "metrics.json"


def write_study(
    workspace: Workspace, features: Commit, settings: PatentabilitySettings, folder: Path
) -> None:
    """Fit and validate the models, and store all that a `Predictor` and the report need."""
    table = workspace.table(feature_table.TABLE)
    cohort = plan_cohort(table, features.version, settings)
    described = DescriptionProvenance.of(features)
    encoder = (
        local_copy(workspace.root / "encoders" / described.encoder) if described.encoder else None
    )
    width = encoder_description(encoder)["width"] if encoder else 0
    fits = 1 + sum(folds.max() + 1 for folds in cohort.folds.values())
    with step(f"Fitting {len(MODELS)} models {fits} times on {len(cohort.keys):,} applications"):
        validation = Validation(feature_files(workspace, features), cohort, width, settings)
        models, held_out = validation.run(workspace)
    classes = table.query(
        "SELECT key, left(ipc[1], 4) AS subclass FROM t WHERE label IS NOT NULL ORDER BY key",
        features.version,
    )
    subclasses = np.asarray(classes["subclass"])[np.isin(classes["key"], cohort.keys)]
    last_filing = table.query("SELECT max(filing_date) FROM t", features.version)[0][0].as_py()
    counts = described.counts
    about = {
        "format_version": predictor.FORMAT_VERSION,
        "models": list(MODELS),
        "main_part": settings.main_part,
        "withheld": described.withheld,
        "embedding_width": width,
        "last_filing": last_filing,
        "languages": counts["languages"],
        "simulated": counts["simulated"],
    }
    with new_folder(folder) as new:
        for name, model in models.items():
            save_model(model, new / f"{name}.npz")
        ages = word_ages_file(workspace.root, described.recipe)
        (new / predictor.WORD_AGES_FILE).write_bytes(ages.read_bytes())
        if encoder:
            shutil.copytree(encoder, new / predictor.ENCODER_FOLDER)
        write_json(new / predictor.ABOUT_FILE, about)
        pq.write_table(pa.table({"key": cohort.keys} | held_out[RANDOM]), new / HELD_OUT_FILE)
        figures = evaluate(cohort, held_out, subclasses)
        write_json(new / METRICS_FILE, _metrics(figures, counts, about["withheld"]))


def _metrics(
    figures: Mapping[str, Any], counts: Mapping[str, Any], withheld: list[str]
) -> dict[str, Any]:
    metrics = {"format_version": 1, "simulated": counts["simulated"], "data": counts, **figures}
    notes = label_notes(counts) + sentences.cautions(metrics, withheld)
    return metrics | {
        "withheld": withheld,
        "summary": sentences.conclusion(metrics),
        "notes": notes,
    }

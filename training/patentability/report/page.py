"""Fills the report's template."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import matplotlib
import numpy as np

from patent_spark.patentability.groups import group_table, labelled_scores
from patent_spark.patentability.inputs import TfIdf
from patent_spark.patentability.models import Linear
from patent_spark.patentability.names import FEATURES, GROUP_MODELS, RATES, WORD_AGE
from patent_spark.patentability.predictor import Predictor
from patent_spark.platform.workspace import Workspace
from patent_spark.records.applications import OUTCOMES
from training.patentability.folds import SCHEMES
from training.patentability.report import plots, sentences
from training.plots import STYLE, as_svg, templates

MAX_GROUPS, MAX_WORDS = 30, 20


def render_report(workspace: Workspace, metrics: Mapping[str, Any]) -> str:
    """The whole page. It loads nothing from anywhere."""
    models = Predictor.of(workspace).models
    linear = {name: model for name, model in models.items() if isinstance(model, Linear)}
    means = ", ".join(f"avg({name}) AS {name}" for name in WORD_AGE)
    ages = workspace.table("application_features").query(
        f"SELECT {means} FROM t WHERE label IS NOT NULL GROUP BY label ORDER BY label DESC"
    )
    with matplotlib.rc_context(STYLE):
        svg = {"roc": as_svg(plots.roc_and_calibration(metrics))}
        if not ages[0].null_count:
            svg["ages"] = as_svg(plots.word_ages(*np.column_stack(ages.columns)))
    groups = {
        by: (model, group_table(labelled_scores(workspace, by, model), by))
        for by, model in GROUP_MODELS.items()
    }
    return (
        templates(str(__package__))
        .get_template("report.html")
        .render(
            m=metrics,
            words=sentences,
            schemes=SCHEMES,
            outcomes=OUTCOMES,
            linear=list(linear),
            weights=_weights(linear),
            telling=_telling_words(linear["tfidf"]),
            groups=groups,
            max_groups=MAX_GROUPS,
            svg=svg,
        )
    )


def _weights(models: Mapping[str, Linear]) -> dict[str, dict[str, float]]:
    """By label and model, without the features that no training row had."""
    labels, found = FEATURES | RATES, defaultdict[str, dict[str, float]](dict)
    for name, model in models.items():
        for own, weights in zip(model.inputs, model.weights, strict=True):
            for (feature, label), weight in zip(own.features(), weights, strict=True):
                if feature in labels and weight:
                    found[label][name] = weight
    return {label: found[label] for label in labels.values() if label in found}


def _telling_words(model: Linear) -> dict[str, list[tuple[str, float]]]:
    """Those of the greatest weight either way."""
    pairs = zip(model.inputs, model.weights, strict=True)
    tfidf, weights = next((own, weights) for own, weights in pairs if isinstance(own, TfIdf))
    ranked = sorted(zip(tfidf.words.tolist(), weights, strict=True), key=lambda pair: pair[1])
    return {"a grant": ranked[::-1][:MAX_WORDS], "a rejection": ranked[:MAX_WORDS]}

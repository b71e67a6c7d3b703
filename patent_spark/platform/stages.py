"""Every kind of stored result, with its version number and the settings that shape it.

Raise a stage's version when the same inputs and settings would give another result. The next `run`
then computes that stage again, and those after it. Each source has a `version` of its own.
"""

from patent_spark.platform.provenance import Stage

ASSEMBLY = Stage("assembly", version=1)  # from the staged rows to `patents` and its siblings
EVENTS = Stage("events", version=2)
PARTIES = Stage("parties", version=1)
LEGAL_STATUS = Stage("legal status", version=1, settings=("label.data_end", "fees"))
LABELS = Stage("labels", version=2, settings=("label", "split"), uses=(LEGAL_STATUS,))
HISTORY = Stage("history", version=2, uses=(PARTIES,))
FEATURES = Stage("features", version=2, settings=("text", "features"), uses=(HISTORY,))
STUDY = Stage("study", version=1, settings=("train", "network", "cox", "dnn", "cure", "boosted"))
PREDICTIONS = Stage("predictions", version=1)
METRICS = Stage("metrics", version=1, settings=("evaluate",), uses=(PREDICTIONS,))
SCORES = Stage("scores", version=2, uses=(HISTORY,))
RECORDS_CATALOGUE = Stage("catalogue of records", version=1)
SCORES_CATALOGUE = Stage("catalogue of scores", version=1)
ANSWERS = Stage("answers", version=1, settings=("answers",))  # `comparables` and `candidates`

APPLICATION_FEATURES = Stage(
    "application features",
    version=1,
    settings=("patentability.main_part", "patentability.rare_below", "patentability.encoder"),
)
PATENTABILITY = Stage("patentability", version=1, settings=("patentability", "registry"))
APPLICATIONS_CATALOGUE = Stage("catalogue of applications", version=1)

# The settings that decide what a licensing model learns, and those that decide any score.
TRAINING_SETTINGS = (*LABELS.settings, *FEATURES.settings, *STUDY.settings)
SCORING_SETTINGS = (*TRAINING_SETTINGS, *PATENTABILITY.settings)
RETRAINING = Stage("retraining", version=1, settings=TRAINING_SETTINGS)

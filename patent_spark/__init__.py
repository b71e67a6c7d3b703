"""Patent records, survival labels, features and fitted models."""

import warnings

# PySpark says so as it is imported. It is only ever given Arrow data here, and only asked for that.
warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")

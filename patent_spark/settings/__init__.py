"""Typed settings: their defaults, and how profiles and `--set` change them."""

from patent_spark.settings.loading import load_settings
from patent_spark.settings.sections import Settings

__all__ = ["Settings", "load_settings"]

"""Profiles, installed as `patent_spark_profiles` so that `--config paper` works anywhere."""

"""Settings for reading source files."""

from patent_spark.settings.section import Section


class IngestSettings(Section):
    """How files are read."""

"""Settings for the explorer."""

from pydantic import Field

from patent_spark.settings.base import Section


class ServeSettings(Section):
    """Where the explorer listens, and how much it takes and gives at once."""

    host: str = Field(
        default="127.0.0.1",
        min_length=1,
        description="The address to listen on. Any but loopback needs `PATENT_SPARK_TOKEN`",
    )
    max_upload_mb: int = Field(default=20, ge=1, le=200, description="The largest portfolio file")
    max_rows: int = Field(
        default=10_000, ge=1, le=200_000, description="The most rows in an upload or a download"
    )

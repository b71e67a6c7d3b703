from functools import partial

import pytest

from tests.ingest.helpers import ingest_without_spark


@pytest.fixture
def ingest(workspace):
    """`ingest(path, ..., setting=value)` gives the rows that the tables would hold."""
    return partial(ingest_without_spark, workspace)

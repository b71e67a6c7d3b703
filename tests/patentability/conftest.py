from functools import partial

import pytest

from tests.ingest.helpers import ingest_without_spark


@pytest.fixture
def ingest(workspace):
    return partial(ingest_without_spark, workspace)

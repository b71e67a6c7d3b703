"""The rules for parties' names as Spark columns. Executors run the Arrow functions themselves."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
from pyspark.sql import Column
from pyspark.sql import functions as F

from patent_spark.records import parties


def party_key(name: Column) -> Column:
    """One number for the spellings of a name; `NO_PARTY` for none."""
    return _applied(parties.party_keys, "long", name)


def are_people(names: Column) -> Column:
    """Whether a list of names has no organisation in it. A missing list counts as people."""
    return _applied(parties.are_people, "boolean", F.array_join(names, " | "))


def _applied(rule: Callable[[pa.Array], np.ndarray], kind: str, texts: Column) -> Column:
    def on_batch(values: pa.Array) -> pa.Array:
        return pa.array(rule(values))

    column: Column = F.arrow_udf(on_batch, kind)(texts)  # type: ignore[call-overload]
    return column

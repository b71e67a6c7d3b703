"""Rows of `application_features` as the arrays that models read."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from patent_spark.patentability.names import FEATURES
from patent_spark.patentability.word_age import as_days
from patent_spark.platform.arrays import combine_chunks, unpack_vectors
from patent_spark.records.arrays import as_lists, tidy_lists, to_mask
from patent_spark.records.parties import NO_PARTY, party_keys
from patent_spark.text.words import Bag

# The columns that `Sample.of` reads.
COLUMNS = (
    *FEATURES,
    "filing_date",
    "words",
    "word_counts",
    "ipc",
    "applicant",
    "firm",
    "embedding",
)


@dataclass(frozen=True)
class Sample:
    """What is missing is NaN in an array, and an empty row in a bag."""

    numbers: np.ndarray  # (rows, FEATURES)
    days: np.ndarray  # of filing
    embedding: np.ndarray  # (rows, width) from a pretrained encoder; the width may be 0
    words: Bag
    subclasses: Bag  # as B60W
    groups: Bag  # as B60W40
    applicants: Bag
    firms: Bag

    def __len__(self) -> int:
        return len(self.days)

    @classmethod
    def of(cls, features: pa.Table, embedding_width: int) -> Self:
        """From the `COLUMNS` of `application_features`."""
        numbers = [features[name].cast(pa.float32()).fill_null(np.nan) for name in FEATURES]
        embedding = np.full((len(features), embedding_width), np.nan, np.float16)
        packed = features["embedding"]
        embedding[to_mask(packed.is_valid())] = unpack_vectors(packed.drop_null(), embedding_width)
        ipc = combine_chunks(features["ipc"])
        return cls(
            np.column_stack(numbers),
            as_days(features["filing_date"]),
            embedding,
            Bag.of_words(features["words"], features["word_counts"]),
            Bag.of_lists(tidy_lists(ipc, lambda codes: pc.utf8_slice_codeunits(codes, 0, 4))),
            Bag.of_lists(tidy_lists(ipc, lambda c: pc.replace_substring_regex(c, "/.*", ""))),
            *(_parties(combine_chunks(features[name])) for name in ("applicant", "firm")),
        )

    @classmethod
    def stacked(cls, samples: Sequence[Sample]) -> Self:
        """The rows of all `samples`."""
        parts = ([getattr(sample, field.name) for sample in samples] for field in fields(cls))
        return cls(*(Bag.stacked(p) if isinstance(p[0], Bag) else np.concatenate(p) for p in parts))  # type: ignore[arg-type]

    def take(self, rows: np.ndarray) -> Sample:
        """Some of the rows."""
        parts = (getattr(self, field.name) for field in fields(self))
        return Sample(*(p.take(rows) if isinstance(p, Bag) else p[rows] for p in parts))  # type: ignore[arg-type]


def _parties(names: pa.Array) -> Bag:
    keys = party_keys(names)
    rows = np.flatnonzero(keys != NO_PARTY)
    return Bag.of_lists(as_lists(rows, pa.array(keys[rows]), len(keys)))

"""The words of English and Japanese texts, counted, and as a sparse matrix."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from patent_spark.platform.arrays import combine_chunks, list_items
from patent_spark.records.arrays import as_lists, to_mask
from patent_spark.text import japanese
from patent_spark.text.lsa import split_words

CONTENT_WORDS = ("名詞", "動詞", "形容詞", "形状詞", "副詞")
MAX_WORD_BYTES = 60  # anything longer is a formula or a gene sequence


def count_words(texts: pa.Array, languages: pa.Array) -> tuple[pa.Array, pa.Array]:
    """Each text's distinct words in one string, which is quick to move, and a list of counts."""
    is_japanese = to_mask(pc.equal(languages, "ja"))
    spaced = [_spaced(text) for text in texts.filter(is_japanese).to_pylist()]
    texts = pc.replace_with_mask(texts, is_japanese, pa.array(spaced, pa.string()))
    rows, words = split_words(pc.replace_substring_regex(texts, r"[\x{2000}-\x{206f}\x{a0}]", " "))
    encoded = words.dictionary_encode()
    names, columns = encoded.dictionary, encoded.indices.to_numpy()
    # In alphabetical order, so that a text's result does not depend on its neighbours.
    order = pc.sort_indices(names).to_numpy()
    names, columns = names.take(order), np.argsort(order)[columns]
    sizes = pc.binary_length(names).to_numpy()
    kept = ((sizes > 1) & (sizes <= MAX_WORD_BYTES))[columns]
    cells, counts = np.unique(rows[kept] * len(names) + columns[kept], return_counts=True)
    rows, columns = np.divmod(cells, max(len(names), 1))
    distinct = pc.binary_join(as_lists(rows, names.take(columns), len(texts)), " ")
    return distinct, as_lists(rows, pa.array(counts, pa.int32()), len(texts))


def _spaced(text: str | None) -> str:
    units = ((unit, unit.part_of_speech()) for unit in japanese.morphemes(text or ""))
    content = (unit for unit, kind in units if kind[0] in CONTENT_WORDS and kind[1] != "数詞")
    return " ".join(unit.normalized_form() for unit in content)


@dataclass(frozen=True)
class Bag:
    """How often each row has each name, be it a word, a class or a party."""

    counts: sparse.csr_array  # (rows, names)
    names: pa.Array

    @classmethod
    def of_lists(cls, lists: pa.Array, counts: pa.Array | None = None) -> Self:
        """From a list of distinct names for each row, and a list of their counts if not all 1."""
        rows, items = list_items(lists)
        encoded = items.cast(pa.string()).dictionary_encode()
        values = np.ones(len(items)) if counts is None else list_items(counts)[1].to_numpy()
        starts = np.searchsorted(rows, np.arange(len(lists) + 1)).astype(np.int32)
        parts = (values.astype(np.float32), encoded.indices.to_numpy().copy(), starts)
        return cls(
            sparse.csr_array(parts, (len(lists), len(encoded.dictionary))), encoded.dictionary
        )

    @classmethod
    def of_words(cls, words: pa.Array, counts: pa.Array | None = None) -> Self:
        """From what `count_words` gives."""
        return cls.of_lists(pc.split_pattern(combine_chunks(words), " "), counts)

    @classmethod
    def stacked(cls, bags: Sequence[Bag]) -> Self:
        """The rows of all `bags`."""
        encoded = pa.concat_arrays([bag.names for bag in bags]).dictionary_encode()
        ends = np.cumsum([len(bag.names) for bag in bags])
        renamed = [
            sparse.csr_array(
                (bag.counts.data, columns[bag.counts.indices], bag.counts.indptr),
                (bag.counts.shape[0], len(encoded.dictionary)),
            )
            for bag, columns in zip(bags, np.split(encoded.indices.to_numpy(), ends), strict=False)
        ]
        return cls(sparse.vstack(renamed, "csr"), encoded.dictionary)

    def take(self, rows: np.ndarray) -> Bag:
        """Some of the rows."""
        return Bag(self.counts[rows], self.names)

    def commonest(self, most: int, least_rows: int = 1) -> tuple[np.ndarray, np.ndarray]:
        """The names that most rows have, ties in alphabetical order, and how many rows that is."""
        rows = np.bincount(self.counts.indices, minlength=len(self.names))
        found = pa.table({"rows": rows, "name": self.names}).filter(rows >= max(least_rows, 1))
        top = found.sort_by([("rows", "descending"), ("name", "ascending")]).slice(0, most)
        return np.array(top["name"].to_pylist(), str), top["rows"].to_numpy()

    def columns(self, names: np.ndarray) -> sparse.csr_array:
        """The counts of `names`, in that order."""
        absent = len(self.names)  # an added column of zeros
        places = pc.index_in(pa.array(names, pa.string()), self.names).fill_null(absent).to_numpy()
        parts = (self.counts.data, self.counts.indices, self.counts.indptr)
        return sparse.csr_array(parts, (self.counts.shape[0], absent + 1))[:, places]

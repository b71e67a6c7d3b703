"""Syntactic complexity: six counts from a text's dependency parse.

A term is a token that is no punctuation. A phrase is a content word with what leans on it: in
Japanese a bunsetsu, and in English the like of `in the upper housing` or `is not connected`.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from patent_spark.text.japanese import MAX_CHARACTERS
from patent_spark.text.language import LANGUAGES, languages
from patent_spark.text.parsing import parse
from patent_spark.text.pieces import pieces

VERSION = 1  # names the cache: raise it when the same text would give other counts
MAXIMA = ("max_dependency_depth", "max_phrase_terms", "max_sentence_phrases")
TOTALS = ("sentence_count", "term_count", "phrase_count")
COUNTS = MAXIMA + TOTALS
PIECE_CHARACTERS = {"en": 50_000, "ja": MAX_CHARACTERS}  # a parse needs memory by the token
# English relations whose dependent is in its head's phrase.
LEANING = (
    "det predet amod compound nummod nmod poss case quantmod aux auxpass neg prt mark cc preconj "
    "advmod expl punct pobj"
)


def syntax_counts(texts: pa.Array) -> dict[str, pa.Array]:
    """`COUNTS` for each text, and null for none. Each line is parsed on its own."""
    spoken = languages([texts]).to_pylist()
    counts = np.zeros((len(texts), len(COUNTS)), np.int32)
    for language in LANGUAGES.keys() & set(spoken):
        parts = [
            (row, piece)
            for row, text in enumerate(texts.to_pylist())
            if spoken[row] == language
            for piece in parsed_pieces(text, language)
        ]
        found = counts_of(parse((piece for _, piece in parts), language), language)
        rows = [row for row, _ in parts]
        np.maximum.at(counts[:, : len(MAXIMA)], rows, found[:, : len(MAXIMA)])
        np.add.at(counts[:, len(MAXIMA) :], rows, found[:, len(MAXIMA) :])
    absent = np.array([language is None for language in spoken], bool)
    return {name: pa.array(counts[:, i].copy(), mask=absent) for i, name in enumerate(COUNTS)}


def parsed_pieces(text: str, language: str) -> list[str]:
    """What the parser is given of a text."""
    gap = " " if language == "en" else ""
    lines = filter(None, (gap.join(line.split()) for line in text.split("\n")))
    return [piece for line in lines for piece in pieces(line, PIECE_CHARACTERS[language])]


def counts_of(docs: Iterable[Any], language: str) -> np.ndarray:
    """(docs, `COUNTS`) from parsed spaCy documents."""
    found = [_counts(doc, language) for doc in docs]
    return np.array(found, np.int32).reshape(-1, len(COUNTS))


def _counts(doc: Any, language: str) -> Sequence[int]:
    offsets, relations, punctuation = doc.to_array(["HEAD", "DEP", "IS_PUNCT"]).reshape(-1, 3).T
    places, terms = np.arange(len(doc)), punctuation == 0
    if not terms.any():
        return [0] * len(COUNTS)
    heads = places + offsets.astype(np.int64)
    kinds, kind_of = np.unique(relations, return_inverse=True)
    leans = np.array([_leans(doc.vocab.strings[kind], language) for kind in kinds.tolist()])
    phrase, _ = _climb(np.where(leans[kind_of], heads, places), np.zeros(len(doc), int))
    sentence, depth = _climb(heads, (phrase == places) & (heads != places))
    phrases, sizes = np.unique(phrase[terms], return_counts=True)
    _, per_sentence = np.unique(sentence[phrases], return_counts=True)
    maxima = [depth[phrases].max() + 1, sizes.max(), per_sentence.max()]
    return [*map(int, maxima), len(per_sentence), terms.sum(), len(phrases)]


def _leans(relation: str, language: str) -> bool:
    """GiNZA's parser marks the relation of each bunsetsu's head."""
    return relation in LEANING.split() if language == "en" else not relation.endswith("_bunsetu")


def _climb(parents: np.ndarray, steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each node's root and the sum of `steps` on the way there, doubling the stride each time."""
    steps = steps.astype(np.int64)
    while (parents[parents] != parents).any():
        steps, parents = steps + steps[parents], parents[parents]
    return parents, steps

"""Finding titles and names by their words. The same function reads the text and the query.

DuckDB's own full-text search is an extension that it would have to download.
"""

import re
import unicodedata
from functools import lru_cache

import pyarrow as pa
import pyarrow.compute as pc
from Stemmer import Stemmer
from xxhash import xxh3_64_intdigest

from patent_spark.platform.arrays import combine_chunks, list_items
from patent_spark.records.arrays import map_distinct

MAX_QUERY_TERMS = 24
JAPANESE = "\u3041-\u3096\u30a1-\u30fa\u30fc\u3400-\u9fff"
WORD = re.compile(rf"([{JAPANESE}]+)|([^\W_{JAPANESE}]+)")
ACCENT = re.compile("[\u0300-\u036f]")
_stemmer = Stemmer("porter")


@lru_cache(maxsize=1 << 18)
def search_terms(text: str) -> tuple[int, ...]:
    """Hashes of its words' stems: `Pumps` is `pump`.

    Japanese has no spaces, so its terms are each pair of neighbouring characters, and each one.
    """
    plain = unicodedata.normalize("NFC", ACCENT.sub("", unicodedata.normalize("NFKD", text)))
    terms: list[str] = []
    for japanese, word in WORD.findall(plain.casefold()):
        pairs = [japanese[place : place + 2] for place in range(len(japanese) - 1)]
        terms += [_stemmer.stemWord(word)] if word else [*pairs, *japanese]
    return tuple(xxh3_64_intdigest(term.encode()) >> 1 for term in dict.fromkeys(terms))


def term_rows(rows: pa.Table, column: str) -> pa.Table:
    """A row for each `term` of each text in `column`, with its row's `key`."""
    texts, pieces = list_items(pc.utf8_split_whitespace(combine_chunks(rows[column])))
    of_piece, terms = list_items(map_distinct(pieces, search_terms, pa.list_(pa.int64())))
    return pa.table({"term": terms, "key": rows["key"].take(texts[of_piece])})


def has_words(terms_table: str, words: str) -> str | None:
    """A condition in SQL: the row's text has all these words. None if there is no word."""
    keys = [
        f"key IN (SELECT key FROM {terms_table} WHERE term = {term})"
        for term in search_terms(words)[:MAX_QUERY_TERMS]
    ]
    return " AND ".join(keys) or None

"""Finds numbered texts by their words, in SQLite's full-text tables."""

import re
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

import numpy as np

MAX_WORDS = 12


def write_word_index(path: Path, **texts: Iterable[tuple[int, str | None]]) -> None:
    """A full-text table for each keyword, of texts under ascending numbers."""
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("PRAGMA journal_mode = OFF")
        for name, rows in texts.items():
            options = "content='', detail=none, columnsize=0, tokenize='porter unicode61'"
            database.execute(f"CREATE VIRTUAL TABLE {name} USING fts5(words, {options})")
            database.executemany(f"INSERT INTO {name} (rowid, words) VALUES (?, ?)", rows)


class WordIndex:
    """One connection, which does one thing at a time. A `word` is one of `quoted_words`."""

    def __init__(self, path: Path) -> None:
        uri = f"{path.as_uri()}?immutable=1"
        self._database = sqlite3.connect(uri, uri=True, check_same_thread=False)

    def first(self, table: str, text: str, count: int) -> list[int]:
        """The lowest numbers of the texts that have all the words of this one."""
        query = " ".join(quoted_words(text))
        sql = f"SELECT rowid FROM {table} WHERE {table} MATCH ? ORDER BY rowid LIMIT ?"
        return [row for (row,) in self._database.execute(sql, (query, count))] if query else []

    def has_more_than(self, table: str, word: str, count: int) -> bool:
        sql = f"SELECT 1 FROM {table} WHERE {table} MATCH ? LIMIT 1 OFFSET ?"
        return bool(self._database.execute(sql, (word, count)).fetchall())

    def every(self, table: str, word: str) -> np.ndarray:
        """The numbers come back as one text, and not as a Python object each."""
        sql = f"SELECT group_concat(rowid) FROM {table} WHERE {table} MATCH ?"
        numbers = self._database.execute(sql, (word,)).fetchall()[0][0]
        return np.fromstring(numbers or "", np.int64, sep=",")


def quoted_words(text: str) -> list[str]:
    """Its words, each quoted so that none of it is read as a query's syntax."""
    return [f'"{word}"' for word in re.findall(r"[^\W_]+", text)[:MAX_WORDS]]

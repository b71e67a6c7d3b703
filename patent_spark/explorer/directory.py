"""Finds applications by number and title, and their parties by name, in under a millisecond.

It is a private temporary database, which SQLite keeps on disk and deletes when it is closed.
"""

import json
import re
import sqlite3
import threading
import unicodedata
from collections.abc import Iterable
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from patent_spark.answers.word_index import quoted_words
from patent_spark.platform.arrays import combine_chunks
from patent_spark.platform.tables import Table
from patent_spark.records.applications import application_id, application_keys
from patent_spark.records.parties import party_keys

Row = dict[str, Any]
ROLES = ("applicant", "firm", "examiner")
LISTED = ("application_id", "title", "filing_date", "outcome", "applicant")
# Japanese has no spaces, so each of its characters is a word, and a word of a query is a phrase.
UNSPACED = "[\u3040-\u30ff\u3400-\u9fff]"
ROWS_AT_ONCE = 2_000


def key_of(number: str) -> int:
    """The `key` of the application with this number in any spelling."""
    return int(application_keys(pa.array([application_id(number)]))[0].as_py() or 0)


class Directory:
    def __init__(self, applications: Table) -> None:
        self._database, self._lock = sqlite3.connect("", check_same_thread=False), threading.Lock()
        self._database.row_factory = sqlite3.Row
        listed = ", ".join(f"CAST({name} AS VARCHAR) AS {name}" for name in LISTED)
        self._fill(
            "applications", LISTED, "title", applications.stream(f"SELECT key, {listed} FROM t")
        )
        for role in ROLES:
            names = applications.query(
                f'SELECT {role} AS name, count(*) AS "count" FROM t WHERE {role} IS NOT NULL '
                "GROUP BY 1 ORDER BY 2 DESC, 1"
            )
            more = {"key": range(len(names)), "party": party_keys(combine_chunks(names["name"]))}
            rows = pa.table(dict(zip(names.column_names, names.columns, strict=True)) | more)
            self._fill(role, ("name", "count", "party"), "name", [rows])
            self._database.execute(f"CREATE INDEX {role}_party ON {role} (party)")

    def numbered(self, number: str) -> list[Row]:
        return self._rows(
            f"SELECT {', '.join(LISTED)} FROM applications WHERE key = ?", key_of(number)
        )

    def titled(self, words: str, count: int) -> list[Row]:
        """The applications with all these words in their title, the highest numbers first."""
        return self._matches("applications", ", ".join(LISTED), words, "DESC", count)

    def named(self, role: str, words: str, count: int) -> list[Row]:
        """The largest parties with all these words in their name."""
        return self._matches(role, "name, count", words, "ASC", count)

    def largest(self, role: str, count: int) -> list[Row]:
        return self._rows(f"SELECT name, count FROM {role} ORDER BY key LIMIT ?", count)

    def spellings(self, role: str, name: str) -> list[str]:
        party = int(party_keys(pa.array([name]))[0])
        return [
            row["name"] for row in self._rows(f"SELECT name FROM {role} WHERE party = ?", party)
        ]

    def _fill(
        self, table: str, columns: tuple[str, ...], searched: str, parts: Iterable[pa.Table]
    ) -> None:
        """Rows go in as JSON, many to a statement, during which other threads can run."""
        run, names = self._database.execute, ("key", *columns, "words")
        run(f"CREATE TABLE {table} (key INTEGER PRIMARY KEY, {', '.join(names[1:])})")
        cells = ", ".join(f"json_extract(value, '$[{place}]')" for place in range(len(names)))
        for rows in (rows for part in parts for rows in part.to_batches(ROWS_AT_ONCE)):
            plain = pc.utf8_normalize(rows[searched], "NFKC")
            words = pc.replace_substring_regex(plain, UNSPACED, r" \0 ")
            values = [column.to_pylist() for column in (*rows.select(names[:-1]).columns, words)]
            text = json.dumps(list(zip(*values, strict=True)))
            run(f"INSERT OR IGNORE INTO {table} SELECT {cells} FROM json_each(?)", (text,))
        options = "content='', columnsize=0, tokenize='porter unicode61'"
        run(f"CREATE VIRTUAL TABLE {table}_words USING fts5(words, {options})")
        run(f"INSERT INTO {table}_words (rowid, words) SELECT key, words FROM {table} ORDER BY key")
        self._database.commit()

    def _matches(self, table: str, columns: str, text: str, order: str, count: int) -> list[Row]:
        words = quoted_words(unicodedata.normalize("NFKC", text))
        query = re.sub(UNSPACED, r" \g<0> ", " ".join(words))
        found = f"SELECT rowid FROM {table}_words(?) ORDER BY rowid {order} LIMIT ?"
        sql = f"SELECT {columns} FROM {table} WHERE key IN ({found}) ORDER BY key {order}"
        return self._rows(sql, query, count) if query else []

    def _rows(self, sql: str, *values: Any) -> list[Row]:
        with self._lock:
            return list(map(dict, self._database.execute(sql, values).fetchall()))

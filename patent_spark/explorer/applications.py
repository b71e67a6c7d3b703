"""Reads the patentability tables, with a query for each question.

They may hold millions of texts, so only summaries are kept: names, histograms and group tables.
Every method may take seconds, and belongs in a thread.
"""

import unicodedata
from collections.abc import Mapping
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from patent_spark.explorer.histograms import distribution, even_edges
from patent_spark.patentability.catalogue import FEATURES
from patent_spark.platform.arrays import whole
from patent_spark.platform.workspace import Workspace
from patent_spark.records.applications import application_id, application_keys
from patent_spark.records.arrays import flags
from patent_spark.records.parties import party_keys

if TYPE_CHECKING:
    import pandas as pd

    from patent_spark.patentability.predictor import Predictor

Row = dict[str, Any]
TABLES = ("applications", "application_features", "patentability")
ROLES = ("applicant", "firm", "examiner")
LISTED = "application_id, title, filing_date, outcome, applicant"
SHOWN = f"{LISTED}, outcome_inferred, decided_on, abstract, claims, language, ipc, firm, examiner"
MAX_WORDS = 12


def applications_state(workspace: Workspace) -> list[Any] | None:
    """Changes with any commit to the tables, and costs a listing. None until all three exist."""
    logs = [list(workspace.table(name).path.glob("_delta_log/*.json")) for name in TABLES]
    return [(max(log), max(log).stat().st_mtime) for log in logs] if all(logs) else None


class Applications:
    def __init__(self, workspace: Workspace, state: list[Any]) -> None:
        self._workspace, self.state = workspace, state
        self._applications, self._features, self._scores = map(workspace.table, TABLES)
        commit = self._scores.last_commit()
        self.stamp = commit.stamp if commit else {}
        self.simulated = bool(self.stamp.get("simulated"))
        self._names, self.group_table = cache(self._read_names), cache(self._read_group_table)

    def numbered(self, number: str, columns: str = LISTED) -> Row | None:
        """The application with this number, in any spelling."""
        sql = f"SELECT {columns} FROM t WHERE {_is_numbered(number)} LIMIT 1"
        return next(iter(self._applications.query(sql).to_pylist()), None)

    def described(self, number: str) -> Row | None:
        """With its text, its `scores` by model and its `features` by name."""
        if (found := self.numbered(number, SHOWN)) is None:
            return None
        own = f"application_id = {_literal(found['application_id'])}"
        scores = self._scores.query(f"SELECT model, score FROM t WHERE {own}")
        sql = f"SELECT {', '.join(FEATURES)} FROM t WHERE {_is_numbered(number)}"
        features = self._features.query(sql).to_pylist() or [dict.fromkeys(FEATURES)]
        by_model = dict(zip(*scores.to_pydict().values(), strict=True))
        return found | {"scores": by_model, "features": features[0]}

    def titled(self, words: str, count: int) -> list[Row]:
        """Some whose title has all these words. Japanese has no spaces, so parts of words count."""
        has_all = " AND ".join(
            f"(strpos(lower(title), {_literal(word)}) > 0 OR "
            f"strpos(lower(title), {_literal(_plain(word))}) > 0)"
            for word in words.lower().split()[:MAX_WORDS]
        )
        return self._listed(f"WHERE {has_all} LIMIT {count}")

    @cached_property
    def newest(self) -> list[Row]:
        return self._listed(
            "WHERE language IS NOT NULL ORDER BY filing_date DESC NULLS LAST LIMIT 5"
        )

    def named(self, role: str, words: str, count: int) -> list[Row]:
        """The `name` and `count` of the largest parties with all these words in their name."""
        names = self._names(role)
        for word in _plain(words).split()[:MAX_WORDS]:
            names = names.filter(pc.match_substring(names["name"], word, ignore_case=True))
        return list(names.select(["name", "count"]).slice(0, count).to_pylist())

    def scores(
        self,
        model: str,
        parties: Mapping[str, str],
        ipc: str | None,
        years: tuple[int | None, int | None],
    ) -> np.ndarray:
        """Of the applications of these parties, with any code in `ipc`, filed in these years."""
        wanted = [f"s.model = {_literal(model)}"]
        for role, name in parties.items():
            names = self._names(role)
            same = flags(pc.equal(names["key"], party_keys(pa.array([name]))[0]))
            spellings = [name, *names["name"].filter(same).to_pylist()]
            wanted.append(f"t.{role} IN ({', '.join(map(_literal, spellings))})")
        if ipc:
            wanted.append(f"strpos(' ' || array_to_string(t.ipc, ' '), {_literal(' ' + ipc)}) > 0")
        for year, comparison in zip(years, (">=", "<="), strict=True):
            if year:
                wanted.append(f"date_part('year', t.filing_date) {comparison} {year:d}")
        sql = f"SELECT s.score FROM t JOIN s USING (application_id) WHERE {' AND '.join(wanted)}"
        return np.asarray(self._applications.query(sql, s=self._scores)["score"].drop_null())

    @cached_property
    def histograms(self) -> dict[str, Row]:
        """Of granted and rejected applications, for each feature that any of them has."""
        found = {}
        for name in FEATURES:
            sql = f"SELECT label, {name} FROM t WHERE label IS NOT NULL AND {name} IS NOT NULL"
            if len(rows := self._features.query(sql)):
                granted, values = flags(whole(rows["label"])), rows[name].to_numpy()
                edges = even_edges(values)
                found[name] = {
                    "edges": edges.tolist(),
                    "granted": distribution(values[granted], edges),
                    "rejected": distribution(values[~granted], edges),
                }
        return found

    @cached_property
    def predictor(self) -> "Predictor":
        from patent_spark.patentability.predictor import Predictor

        return Predictor.of(self._workspace)

    def _listed(self, clauses: str) -> list[Row]:
        return list(self._applications.query(f"SELECT {LISTED} FROM t {clauses}").to_pylist())

    def _read_names(self, role: str) -> pa.Table:
        names = self._applications.query(
            f'SELECT {role} AS name, count(*) AS "count" FROM t WHERE {role} IS NOT NULL '
            "GROUP BY 1 ORDER BY 2 DESC, 1"
        )
        return names.append_column("key", pa.array(party_keys(whole(names["name"]))))

    def _read_group_table(self, role: str, model: str) -> "pd.DataFrame":
        from patent_spark.patentability.groups import group_table, labelled_scores

        return group_table(labelled_scores(self._workspace, role, model), role)


def _is_numbered(number: str) -> str:
    """By `key`, whose statistics spare all files but one."""
    return f"key = {application_keys(pa.array([application_id(number)]))[0].as_py() or 0}"


def _literal(text: str) -> str:
    return "'{}'".format(text.replace("'", "''"))


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text)

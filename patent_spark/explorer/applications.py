"""Reads the patentability tables, with a query for each question.

They may hold millions of texts, so only summaries are kept in memory: histograms and group tables.
Every method may take seconds, and belongs in a thread.
"""

from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from patent_spark.explorer.directory import LISTED, Directory, key_of
from patent_spark.explorer.histograms import distribution, even_edges
from patent_spark.patentability.catalogue import FEATURES
from patent_spark.patentability.provenance import PatentabilityProvenance
from patent_spark.platform.arrays import combine_chunks
from patent_spark.platform.workspace import Workspace
from patent_spark.records.arrays import to_mask

if TYPE_CHECKING:
    import pandas as pd

    from patent_spark.patentability.predictor import Predictor

Row = dict[str, Any]
TABLES = ("applications", "application_features", "patentability")
SHOWN = (
    *LISTED,
    "outcome_inferred",
    "decided_on",
    "abstract",
    "claims",
    "language",
    "ipc",
    "firm",
    "examiner",
)
EXAMPLES = 5


def applications_state(workspace: Workspace) -> list[Any] | None:
    """Changes with any commit to the tables, and costs a listing. None until all three exist."""
    logs = [list(workspace.table(name).path.glob("_delta_log/*.json")) for name in TABLES]
    return [(max(log), max(log).stat().st_mtime) for log in logs] if all(logs) else None


class Applications:
    def __init__(self, workspace: Workspace, state: list[Any]) -> None:
        self._workspace, self.state = workspace, state
        self._applications, self._features, self._scores = map(workspace.table, TABLES)
        self.provenance = PatentabilityProvenance.of(self._scores.current())
        self.simulated = self.provenance.simulated
        self.group_table = cache(self._read_group_table)

    @cached_property
    def directory(self) -> Future[Directory]:
        """Built in the background, from the first time that it is asked for."""
        return ThreadPoolExecutor(1).submit(Directory, self._applications)

    def described(self, number: str) -> Row | None:
        """With its text, its `scores` by model and its `features` by name."""
        by_key = f"FROM t WHERE key = {key_of(number)} LIMIT 1"  # which spares all files but one
        rows = self._applications.query(f"SELECT {', '.join(SHOWN)} {by_key}").to_pylist()
        if not rows:
            return None
        own = f"application_id = {_literal(rows[0]['application_id'])}"
        scores = self._scores.query(f"SELECT model, score FROM t WHERE {own} ORDER BY model")
        features = self._features.query(f"SELECT {', '.join(FEATURES)} {by_key}").to_pylist()
        return {
            **rows[0],
            "scores": dict(zip(*scores.to_pydict().values(), strict=True)),
            "features": features[0] if features else dict.fromkeys(FEATURES),
        }

    @cached_property
    def newest(self) -> list[Row]:
        sql = (
            f"SELECT {', '.join(LISTED)} FROM t WHERE language IS NOT NULL "
            f"ORDER BY filing_date DESC NULLS LAST LIMIT {EXAMPLES}"
        )
        return list(self._applications.query(sql).to_pylist())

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
            if not (spellings := self.directory.result().spellings(role, name)):
                return np.zeros(0)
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
                granted, values = to_mask(combine_chunks(rows["label"])), rows[name].to_numpy()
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

    def _read_group_table(self, role: str, model: str) -> "pd.DataFrame":
        from patent_spark.patentability.groups import group_table, labelled_scores

        table = group_table(labelled_scores(self._workspace, role, model), role)
        pa.default_memory_pool().release_unused()  # the join's, which Arrow would hold on to
        return table


def _literal(text: str) -> str:
    return "'{}'".format(text.replace("'", "''"))

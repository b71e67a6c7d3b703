"""Every question about applications. A method that reads them all may take seconds."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from patent_spark.answers.histograms import distribution, even_edges
from patent_spark.catalogue.columns import APPLICATION, LISTED_APPLICATION
from patent_spark.catalogue.contents import APPLICATIONS
from patent_spark.catalogue.reader import Catalogue
from patent_spark.catalogue.search_terms import has_words
from patent_spark.patentability.names import BEST, FEATURES
from patent_spark.platform.files import local_copy
from patent_spark.platform.workspace import Workspace
from patent_spark.records.applications import application_id, application_keys
from patent_spark.records.arrays import to_mask
from patent_spark.records.parties import party_keys

if TYPE_CHECKING:
    import pandas as pd

    from patent_spark.patentability.predictor import Predictor

Row = dict[str, Any]
LISTED = f"SELECT {', '.join(LISTED_APPLICATION)} FROM applications.applications"
SCORED = "applications.applications JOIN applications.scores USING (application_id) WHERE model = ?"


class ApplicationAnswers:
    """A `role` is one of `records.applications.PARTIES`, and never a user's text."""

    def __init__(self, workspace: Workspace, catalogue: Catalogue) -> None:
        self._workspace, self._catalogue = workspace, catalogue
        self.about = catalogue.contents.parts[APPLICATIONS].about
        self._group_tables: dict[tuple[str, str], pd.DataFrame] = {}

    def described(self, number: str) -> Row | None:
        """With its text, its `scores` by model and its `features` by name."""
        key = _key_of(number)
        found = self._rows(
            f"SELECT {', '.join(APPLICATION)} FROM applications.applications WHERE key = ?", key
        )
        if not found:
            return None
        sql = "SELECT model, score FROM applications.scores WHERE application_id = ? ORDER BY model"
        scores = {row["model"]: row["score"] for row in self._rows(sql, found[0]["application_id"])}
        sql = f"SELECT {', '.join(FEATURES)} FROM applications.features WHERE key = ?"
        features = self._rows(sql, key) or [dict.fromkeys(FEATURES)]
        return found[0] | {"scores": scores, "features": features[0]}

    def numbered(self, number: str) -> list[Row]:
        return self._rows(f"{LISTED} WHERE key = ?", _key_of(number))

    def titled(self, words: str, count: int) -> list[Row]:
        """Those with all these words in their title, the highest numbers first."""
        condition = has_words("applications.title_terms", words) or "false"
        return self._rows(f"{LISTED} WHERE {condition} ORDER BY key DESC LIMIT {count:d}")

    def newest(self, count: int) -> list[Row]:
        order = "filing_date DESC NULLS LAST, key"
        return self._rows(f"{LISTED} WHERE language IS NOT NULL ORDER BY {order} LIMIT {count:d}")

    def named(self, role: str, words: str, count: int) -> list[Row]:
        """The largest parties with all these words in their name."""
        condition = has_words(f"applications.{role}_terms", words) or "false"
        return self._parties(role, condition, count)

    def largest(self, role: str, count: int) -> list[Row]:
        return self._parties(role, "true", count)

    def scores(
        self,
        model: str,
        parties: Mapping[str, str],
        ipc: str | None,
        years: tuple[int | None, int | None],
    ) -> np.ndarray:
        """Of the applications of these parties, with any code in `ipc`, filed in these years."""
        tests: dict[str, Any] = {
            f"{role} IN (SELECT name FROM applications.{role} WHERE party = ?)": int(key)
            for role, key in zip(
                parties, party_keys(pa.array(parties.values(), pa.string())), strict=True
            )
        }
        tests["contains(' ' || array_to_string(ipc, ' '), ?)"] = ipc and f" {ipc}"
        tests["year(filing_date) >= ?"], tests["year(filing_date) <= ?"] = years
        given = {test: value for test, value in tests.items() if value is not None}
        sql = " AND ".join([f"SELECT score FROM {SCORED} AND score IS NOT NULL", *given])
        return self._catalogue.column(sql, model, *given.values())

    def group_table(self, role: str, model: str) -> pd.DataFrame:
        """For each firm or examiner, what was granted beside what `model` predicted."""
        from patent_spark.patentability.groups import group_table

        if (role, model) not in self._group_tables:
            sql = f"SELECT {role}, label, score FROM {SCORED} AND label IS NOT NULL"
            rows = self._catalogue.query(sql, model).to_pandas()
            self._group_tables[role, model] = group_table(rows, role)
        return self._group_tables[role, model]

    @cached_property
    def histograms(self) -> dict[str, Row]:
        """Of granted and rejected applications, for each feature that any of them has."""
        found = {}
        for name in FEATURES:
            known = f"label IS NOT NULL AND {name} IS NOT NULL"
            sql = f"SELECT label, {name} FROM applications.features WHERE {known}"
            if len(rows := self._catalogue.query(sql)):
                granted, values = to_mask(rows["label"]), rows[name].to_numpy()
                edges = even_edges(values)
                found[name] = {
                    "edges": edges.tolist(),
                    "granted": distribution(values[granted], edges),
                    "rejected": distribution(values[~granted], edges),
                }
        return found

    def draft(self, text: Row, count: int) -> Row:
        """A draft's `scores` by model, and the `count` `factors` that weigh most in the best."""
        frame = pa.Table.from_pylist([text]).to_pandas()
        parts = self._predictor.contributions(frame, BEST).drop(columns="row")
        parts = parts[(parts.feature != "base") & (parts.contribution != 0)].head(count)
        return {
            "scores": self._predictor.scores(frame).iloc[0].to_dict(),
            "factors": pa.Table.from_pandas(parts, preserve_index=False).to_pylist(),
        }

    @cached_property
    def _predictor(self) -> Predictor:
        from patent_spark.patentability.predictor import Predictor

        return Predictor(local_copy(self._workspace.root / self.about["folder"]))

    def _parties(self, role: str, condition: str, count: int) -> list[Row]:
        sql = f'SELECT name, "count" FROM applications.{role} WHERE {condition} ORDER BY key'
        return self._rows(f"{sql} LIMIT {count:d}")

    def _rows(self, sql: str, *values: Any) -> list[Row]:
        return list(self._catalogue.query(sql, *values).to_pylist())


def _key_of(number: str) -> int:
    """The `key` of the application with this number in any spelling."""
    return int(application_keys(pa.array([application_id(number)]))[0].as_py() or 0)

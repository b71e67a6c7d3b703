"""Every question about patents, for one event with the others' scores beside it."""

from collections.abc import Sequence
from functools import cached_property
from operator import itemgetter
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from patent_spark.answers.market import Market, Queries
from patent_spark.answers.search import PatentSearch
from patent_spark.answers.selection import Selection
from patent_spark.catalogue.columns import CONVEYANCE, FACE, LEGAL_STATUS, Verdict
from patent_spark.catalogue.contents import scores_part
from patent_spark.catalogue.reader import Catalogue
from patent_spark.licensing.horizons import PROBABILITY_COLUMNS
from patent_spark.licensing.labels.definitions import EVENT_WORDS
from patent_spark.platform.arrays import list_items, percentiles
from patent_spark.platform.leases import ReadLease
from patent_spark.platform.workspace import Workspace
from patent_spark.records import numbers as numbering
from patent_spark.records.arrays import as_lists, null_unless

if TYPE_CHECKING:
    import pandas as pd

    from patent_spark.answers.inventions import Inventions

Row = dict[str, Any]
Columns = dict[str, list[Any]]
LISTED = ("title", "grant_date")
SCORE_KEYS = (*PROBABILITY_COLUMNS, "percentile")
RANKED = (*SCORE_KEYS, "verdict", "subclass", "owners", *LEGAL_STATUS)
# Eight bare digits fit both a patent and an application, and are taken for the first.
SPELLINGS = {
    "patent_id": numbering.patent_ids,
    "publication_id": numbering.publication_ids,
    "application_id": numbering.application_ids,
}
NO_SCORE = {
    Verdict.NOT_UTILITY: "it is not a utility patent",
    Verdict.HAD_EVENT: "it already has a recorded {event}",
    Verdict.EXPIRED: "it has expired",
    Verdict.LAPSED: "it has lapsed",
    Verdict.NOT_OWN: "it is not among your own patents, from which the model learnt",
    Verdict.NOT_YET_SCORED: "it is not scored yet, since it is newer than these scores",
}


class PatentAnswers(PatentSearch):
    """`find` turns numbers into the keys that the other methods take."""

    def __init__(
        self, workspace: Workspace, catalogue: Catalogue, others: Sequence[PatentAnswers] = ()
    ) -> None:
        self.workspace, self._part = workspace, scores_part(workspace)
        super().__init__(catalogue, self._part)
        self.about = catalogue.contents.parts[self._part].about
        self.version = catalogue.contents.name  # changes whenever any answer may have
        self.others = {other.about["event"]: other for other in others}
        self._market = Market(catalogue, self._part)
        # `inventions` loads these on first use, by when `maintain` may have found them outdated.
        late = (self.about["bundle"], f"encoders/{self._market.featuriser.encoder}")
        folders = (workspace.root / name for name in late)
        self._leases = [ReadLease(folder) for folder in folders if folder.exists()]

    def find(
        self, numbers: Sequence[str | None] | pa.Array, kinds: Sequence[str] = tuple(SPELLINGS)
    ) -> np.ndarray:
        """The key of the patent that each number names, or -1. A reissue names its original."""
        written = pa.array(numbers, pa.string())
        patents = np.full(len(written), -1)
        for kind in kinds:
            ids = SPELLINGS[kind](written)
            if ids.null_count < len(ids):
                patents = np.maximum(patents, self._named_by(kind, numbering.key_array(ids)))
            if ids.null_count == written.null_count:
                break
            written = null_unless(written, ids.is_null())
        return patents

    def listed(self, patents: np.ndarray) -> list[Row]:
        """A line about each patent. `no_score` is the reason where it has none."""
        return _rows(self._listed(patents, self._market.faces(patents, LISTED, RANKED)))

    def explained(self, patents: np.ndarray, with_market: bool = True) -> list[Row]:
        """As `listed`, with `reasons`, and `with_market` also `comparables` and `candidates`."""
        faces = self._market.faces(patents, (*LISTED, "assignees"), RANKED)
        return _rows(self._explained(patents, faces, with_market))

    def described(self, number: str) -> Row | None:
        """As `explained`, with the rest of the patent's face and its conveyances."""
        patents = self.find([number])
        if patents[0] < 0:
            return None
        faces = self._market.faces(patents, (*LISTED, *FACE), RANKED)
        (found,) = _rows(self._explained(patents, faces, True) | faces.select(FACE).to_pydict())
        no_mean = dict.fromkeys(PROBABILITY_COLUMNS)
        return found | {
            "subclass_mean": dict(self._subclass_means.get(found["subclass"], no_mean)),
            "conveyances": self._conveyances(patents),
        }

    def scored_inventions(self, frame: pd.DataFrame, with_market: bool = True) -> list[Row]:
        """As `explained`, for rows with any of the columns of `patents`, and this event alone."""
        frame = frame.drop(columns="patent_id", errors="ignore")
        scores = self._inventions.scores(frame)
        figures = {name: scores[name].to_numpy() for name in PROBABILITY_COLUMNS}
        figures["percentile"] = percentiles(self._ascending, figures["p_3y"])
        columns = {n: pa.array(own, from_pandas=True).to_pylist() for n, own in figures.items()}
        columns["reasons"] = [list(reasons) for reasons in scores["reasons"]]
        if with_market:
            columns |= self._market_columns(self._inventions.queries(frame))
        return _rows(columns)

    def inventions(self, frame: pd.DataFrame) -> list[Row]:
        """As `scored_inventions`, with each event's scores in `events`."""
        found = self.scored_inventions(frame)
        by_event = {self.about["event"]: found} | {
            event: other.scored_inventions(frame, with_market=False)
            for event, other in self.others.items()
        }
        return [
            row | {"events": {e: {k: own[k] for k in SCORE_KEYS} for e, own in events.items()}}
            for row, events in zip(found, _rows(by_event), strict=True)
        ]

    def _listed(self, patents: np.ndarray, faces: pa.Table) -> Columns:
        parties, scores = self._catalogue.parties, self._scores_of(faces)
        events = {self.about["event"]: _rows(scores)}
        for event, other in self.others.items():
            found = self._catalogue.fetch(other._ranking, [*SCORE_KEYS, "verdict"], patents)
            events[event] = _rows(other._scores_of(found.first_of(patents)))
        patent, keys = list_items(faces["owners"])
        owners = as_lists(patent, parties.named(parties.rows_of(keys)), len(patents)).to_pylist()
        return {
            "patent_id": numbering.patents_of_keys(patents)[0].to_pylist(),
            **faces.select([*LISTED, "subclass", *LEGAL_STATUS]).to_pydict(),
            "owner": [names and names[0] for names in owners],
            "owners": [names or [] for names in owners],
            **scores,
            "events": _rows(events),
        }

    def _conveyances(self, patent: np.ndarray) -> list[Row]:
        """In order of execution, each with what it really is."""
        records = self._catalogue.fetch("records.conveyances", CONVEYANCE, patent).table.to_pylist()
        refined = self._catalogue.fetch("records.kinds", ["record_id", "kind"], patent).table
        kinds = {row["record_id"]: row["kind"] for row in refined.to_pylist()}
        for record in records:
            plain = "employer_assignment" if record["kind"] == "assignment" else record["kind"]
            record["kind"] = kinds.get(record["record_id"], plain)
        return sorted(records, key=itemgetter("executed_on", "recorded_on", "record_id"))

    def _explained(self, patents: np.ndarray, faces: pa.Table, with_market: bool) -> Columns:
        found = self._catalogue.fetch(f"{self._part}.reasons", ["reasons"], patents)
        columns = self._listed(patents, faces)
        columns["reasons"] = [own or [] for own in found.first_of(patents)[0].to_pylist()]
        if with_market:
            columns |= self._market_columns(self._market.queries(patents, faces))
        return columns

    def _named_by(self, kind: str, numbers: np.ndarray) -> np.ndarray:
        patents, is_other = np.full(len(numbers), -1), np.ones(len(numbers), bool)
        if kind == "patent_id":
            held = np.isin(numbers, self._catalogue.fetch("records.patents", [], numbers).keys)
            patents[held], is_other = numbers[held], numbers >= numbering.SERIES_SIZE
        if is_other.any():
            found = self._catalogue.fetch("records.numbers", ["patent"], numbers[is_other])
            named = found.first_of(numbers)["patent"].fill_null(-1).to_numpy()
            patents = np.where(is_other & (named >= 0), named, patents)
        return patents

    def _scores_of(self, ranked: pa.Table) -> Columns:
        event = EVENT_WORDS[self.about["event"]]
        why = {verdict.value: text.format(event=event) for verdict, text in NO_SCORE.items()}
        verdicts = ranked["verdict"].fill_null(Verdict.NOT_YET_SCORED.value).to_pylist()
        return dict(ranked.select(SCORE_KEYS).to_pydict(), no_score=list(map(why.get, verdicts)))

    def _market_columns(self, queries: Queries) -> Columns:
        columns: Columns = {}
        for name, table in self._market.answer(queries).items():
            columns[name] = [[] for _ in queries.patent]
            for row in table.to_pylist():
                columns[name][row.pop("query")].append(row)
        return columns

    @cached_property
    def _inventions(self) -> Inventions:
        from patent_spark.answers.inventions import Inventions

        return Inventions(self.workspace, self.about, self._market.featuriser)

    @cached_property
    def _ascending(self) -> np.ndarray:
        return np.sort(self.scores(Selection()))

    @cached_property
    def _subclass_means(self) -> dict[str | None, Row]:
        means = ", ".join(f"avg({name}) AS {name}" for name in PROBABILITY_COLUMNS)
        rows = self._catalogue.query(f"SELECT subclass, {means} FROM {self._ranking} GROUP BY 1")
        return {row.pop("subclass"): row for row in rows.to_pylist()}


def _rows(columns: Columns) -> list[Row]:
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

"""The Python API over a scored workspace."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from patent_spark.answers.catalogue import STATUSES, latest_catalogue, open_catalogue
from patent_spark.answers.lookup import Lookup
from patent_spark.answers.market import CandidateFinder, Queries
from patent_spark.errors import UserError
from patent_spark.licensing.horizons import PROBABILITY_COLUMNS
from patent_spark.licensing.labels.definitions import EVENT_WORDS
from patent_spark.platform.arrays import percentiles
from patent_spark.platform.kept_settings import kept_events
from patent_spark.platform.leases import ReadLease
from patent_spark.platform.workspace import Workspace
from patent_spark.records.arrays import null_unless
from patent_spark.records.numbers import (
    application_ids,
    patent_ids,
    patents_of_keys,
    publication_ids,
)

if TYPE_CHECKING:
    import pandas as pd

    from patent_spark.answers.inventions import Inventions

Row = dict[str, Any]
SCORE_KEYS = (*PROBABILITY_COLUMNS, "percentile")


def shown_events(workspace: Workspace, event: str | None) -> dict[str, Workspace]:
    """The workspace as each of its events sees it, or as the selected `event` does."""
    events = kept_events(workspace)
    if event not in (None, *events):
        raise UserError(f"{workspace.root} has no event {event}. It has {', '.join(events)}.")
    return {name: workspace.for_event(name, events) for name in ([event] if event else events)}


class Answers:
    """Scores, reasons, comparables and candidates, as they stood when this was opened.

    `about` says of which event, from which date, by which model, and whether it is simulated.
    That is the workspace's first event, with the others' scores beside it, or else `event` alone.
    """

    def __init__(
        self, workspace: Workspace | str | Path = "workspace", event: str | None = None
    ) -> None:
        workspace = workspace if isinstance(workspace, Workspace) else Workspace(workspace)
        first, *others = shown_events(workspace, event).items()
        self.workspace = first[1]
        self.catalogue = open_catalogue(self.workspace)
        self.about = self.catalogue.about
        self.lookup, self.market = Lookup(self.catalogue), CandidateFinder(self.catalogue)
        if event not in (None, self.about["event"]):
            raise UserError(f"{workspace.root} has no scores for {event}. Run `patent-spark run`.")
        self.others = {n: Answers(workspace, n) for n, own in others if latest_catalogue(own)}
        # `inventions` loads these on first use, by when `maintain` may have found them outdated.
        late = (self.about["bundle"], f"encoders/{self.market.featuriser.encoder}")
        folders = (workspace.root / name for name in late)
        self._leases = [ReadLease(folder) for folder in folders if folder.exists()]

    def patent(self, number: str) -> Row | None:
        """All that is known of the patent with this patent, publication or application number."""
        patents = self.find([number])
        if patents[0] < 0:
            return None
        shelves, listing = self.catalogue.shelves, self.catalogue.listing
        records = shelves["conveyances"].take(patents)[1].to_pylist()
        means = listing.subclass_chances[listing.subclass[patents[0]]]
        by_event = {self.about["event"]: self.explained(patents)[0]}
        for event, other in self.others.items():
            if (found := other.find([number]))[0] >= 0:
                by_event[event] = other.listed(found)[0]
        return (
            by_event[self.about["event"]]
            | shelves["faces"].take(patents)[1].to_pylist()[0]
            | {
                "subclass_mean": dict(zip(PROBABILITY_COLUMNS, _or_none(means), strict=True)),
                "conveyances": sorted(records, key=lambda r: (r["executed_on"], r["recorded_on"])),
                "events": {
                    event: {key: row[key] for key in (*SCORE_KEYS, "no_score")}
                    for event, row in by_event.items()
                },
            }
        )

    def inventions(self, frame: "pd.DataFrame") -> list[Row]:
        """Scores and answers for rows with any of the columns of `patents`."""
        frame = frame.drop(columns="patent_id", errors="ignore")
        scores = self._inventions.scores(frame)
        columns = self._score_columns(scores[PROBABILITY_COLUMNS].to_numpy())
        columns["reasons"] = [list(reasons) for reasons in scores["reasons"]]
        by_event = {self.about["event"]: _rows({key: columns[key] for key in SCORE_KEYS})}
        for event, other in self.others.items():
            chances = other._inventions.scores(frame)[PROBABILITY_COLUMNS].to_numpy()
            by_event[event] = _rows(other._score_columns(chances))
        columns["events"] = _rows(by_event)
        return _rows(columns | self._market_columns(self._inventions.queries(frame)))

    def rank(self, path: str | Path, **ingest_settings: Any) -> "pd.DataFrame":
        """What `patent-spark rank` writes for the portfolio in this file."""
        from patent_spark.answers.portfolio import read_portfolio
        from patent_spark.answers.ranking import ranked
        from patent_spark.settings.ingest import IngestSettings

        return ranked(
            self, read_portfolio(Path(path), IngestSettings(**ingest_settings))
        ).to_pandas()

    def find(self, numbers: Sequence[str | None] | pa.Array) -> np.ndarray:
        """The catalogue's own number for each patent, or -1. The other methods take those."""
        written, register = pa.array(numbers, pa.string()), self.catalogue.register
        patents = np.full(len(written), -1)
        # Eight bare digits fit both a patent and an application, and are taken for a patent.
        for name, spelled in (
            ("patent_id", patent_ids),
            ("publication_id", publication_ids),
            ("application_id", application_ids),
        ):
            ids = spelled(written)
            patents = np.where(ids.is_valid(), register.named_by(name, ids), patents)
            if ids.null_count == written.null_count:
                break
            written = null_unless(written, ids.is_null())
        return patents

    def listed(self, patents: np.ndarray) -> list[Row]:
        """A line about each patent. `no_score` is the reason where it has none."""
        return _rows(self._listed_columns(patents))

    def explained(self, patents: np.ndarray) -> list[Row]:
        """As `listed`, with `reasons`, `comparables` and `candidates`."""
        reasons: list[Any] = [[] for _ in patents]
        found, rows = self.catalogue.shelves["reasons"].take(patents)
        for place, own in zip(found.tolist(), rows["reasons"].to_pylist(), strict=True):
            reasons[place] = own or []
        market = self._market_columns(self.market.queries(patents))
        return _rows(self._listed_columns(patents) | {"reasons": reasons} | market)

    @cached_property
    def _inventions(self) -> "Inventions":
        from patent_spark.answers.inventions import Inventions

        return Inventions(self.workspace, self.catalogue, self.market.featuriser)

    def _listed_columns(self, patents: np.ndarray) -> dict[str, list[Any]]:
        catalogue, listing = self.catalogue, self.catalogue.listing
        had = f"it already has a recorded {EVENT_WORDS[self.about['event']]}"
        newer = "it is not scored yet, since it came after the scores that `rollback` restored"
        reasons = (None, "it is not a utility patent", had, "it has expired", newer)
        why = dict(zip(STATUSES, reasons, strict=True))
        owners = listing.owner[patents]
        return {
            "patent_id": patents_of_keys(catalogue.register.keys[patents])[0].to_pylist(),
            "title": listing.titles.take(patents).to_pylist(),
            "grant_date": catalogue.register.granted[patents].astype("datetime64[D]").tolist(),
            "owner": catalogue.parties.names.take(pa.array(owners, mask=owners < 0)).to_pylist(),
            "subclass": [
                name or None for name in listing.subclasses[listing.subclass[patents]].tolist()
            ],
            **self._score_columns(listing.chances[patents]),
            "no_score": [why[STATUSES[status]] for status in listing.status[patents].tolist()],
        }

    def _score_columns(self, chances: np.ndarray) -> dict[str, list[Any]]:
        columns = dict(zip(PROBABILITY_COLUMNS, chances.T, strict=True))
        columns["percentile"] = percentiles(self.catalogue.listing.ascending, columns["p_3y"])
        return {name: _or_none(values) for name, values in columns.items()}

    def _market_columns(self, queries: Queries) -> dict[str, list[Any]]:
        columns: dict[str, list[Any]] = {}
        for name, table in zip(
            ("comparables", "candidates"), self.market.answer(queries), strict=True
        ):
            columns[name] = [[] for _ in queries.patent]
            for row in table.to_pylist():
                columns[name][row.pop("query")].append(row)
        return columns


def _or_none(values: np.ndarray) -> list[float | None]:
    return [value if value == value else None for value in values.tolist()]


def _rows(columns: dict[str, list[Any]]) -> list[Row]:
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

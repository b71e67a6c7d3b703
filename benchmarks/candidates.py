"""How often the party of a later deal was among a patent's ten candidates beforehand."""

import tempfile
from dataclasses import dataclass
from datetime import date
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from pyspark.sql import DataFrame

from patent_spark.answers.candidates import CANDIDATES
from patent_spark.answers.market import Market
from patent_spark.catalogue.contents import PartProvenance
from patent_spark.catalogue.inputs import Inputs
from patent_spark.catalogue.reader import Catalogue
from patent_spark.catalogue.records_part import write_records
from patent_spark.catalogue.scores_part import write_scores
from patent_spark.catalogue.writer import Part, replace_parts
from patent_spark.licensing.history.building import write_history
from patent_spark.licensing.history.stage import SOURCES
from patent_spark.licensing.ownership.legal_status import legal_status
from patent_spark.platform.console import say, say_table
from patent_spark.platform.scratch import scratch_space
from patent_spark.platform.workspace import Workspace
from patent_spark.records.parties import party_keys
from patent_spark.settings.sections import FeeSettings, LabelSettings

TRADES = """
    SELECT key AS patent, record_id AS record, executed_on, grant_date, subclass, party
    FROM scores.deals JOIN scores.ranking USING (key)
    WHERE kind IN ('commercial_license', 'sale') AND party IS NOT NULL
"""


def back_test(workspace: Workspace, cut: str) -> None:
    """Each licence or sale executed after `cut` counts once, however many patents it covers."""
    today, day = _opened(workspace), date.fromisoformat(cut)
    with tempfile.TemporaryDirectory() as scratch:
        then = _as_of(workspace, cut, Workspace(Path(scratch)))
        later = _trades(today, then)
        later = later[(later.executed_on > day) & (later.grant_date <= day)]
        patents, market = later.patent.unique(), Market(then, "scores")
        named = market.answer(market.queries(patents))["candidates"]
        keys = party_keys(named["candidate"].combine_chunks())
        guesses = {"Candidates": set(zip(patents[named["query"].to_numpy()], keys, strict=True))}
        for name, length in (("class", 3), ("subclass", 4)):
            guesses[f"The {name}'s most active buyers"] = _most_active(then, patents, length)
        pairs = list(zip(later.patent, later.party, strict=True))

    rows, draws = [], None
    for name, guessed in guesses.items():
        hits = later.assign(hit=[pair in guessed for pair in pairs])
        by_record = hits.groupby(["record", "patent"]).hit.max().groupby("record").mean().to_numpy()
        if draws is None:
            draws = np.random.default_rng(0).integers(0, len(by_record), (1000, len(by_record)))
        rates = by_record.mean(), *np.percentile(by_record[draws].mean(axis=1), [2.5, 97.5])
        rows.append((name, *(f"{rate:.1%}" for rate in rates)))
    say(f"  {len(by_record):,} licences and sales after {cut}, of patents granted by then:")
    say_table([("Guess", f"Hit rate at {CANDIDATES}", "From", "To"), *rows])


@dataclass(frozen=True)
class _InputsOn(Inputs):
    """With the owners of an earlier day. Today's include the buyers that are to be guessed."""

    day: date

    def read(self, table: str) -> DataFrame:
        if table != "legal_status":
            return super().read(table)
        tables = self.read("patents"), self.read("events"), self.workspace.read("fee_events", None)
        return legal_status(*tables, self.day, None, FeeSettings())


def _opened(workspace: Workspace) -> Catalogue:
    catalogue = Catalogue.open(workspace)
    assert catalogue
    return catalogue


def _as_of(workspace: Workspace, cut: str, target: Workspace) -> Catalogue:
    """A catalogue in `target` of what had been recorded by `cut`."""
    today, history = _opened(workspace), target.root / "history"
    about, featuriser = today.contents.parts["scores"].about, Market(today, "scores").featuriser
    label = LabelSettings(event=about["event"], origin=about["origin"])
    commits = {name: workspace.table(name).current() for name in (*SOURCES, "scores", "features")}
    with scratch_space(workspace) as scratch:
        inputs = _InputsOn(workspace, commits, history, scratch, date.fromisoformat(cut))
        patents, events, conveyances, parties = map(inputs.read, SOURCES)
        write_history(history, scratch, patents, events, conveyances, parties, inputs.day)
        records = Part("records", PartProvenance(), partial(write_records, inputs))
        write = partial(write_scores, inputs, featuriser, label, cut)
        replace_parts(target, [records, Part("scores", PartProvenance(), write)])
    return _opened(target)


def _trades(catalogue: Catalogue, naming: Catalogue) -> pd.DataFrame:
    """Each `party` is who it had become by the time of the catalogue `naming`."""
    trades, parties = catalogue.query(TRADES), naming.parties
    today = parties.party[parties.rows_of(trades["party"])]
    frame = trades.to_pandas()
    return frame.assign(party=parties.keys[today], may_license=parties.may_license[today])


def _most_active(catalogue: Catalogue, patents: np.ndarray, length: int) -> set[tuple[int, int]]:
    """By the number of deals. Like the candidates, it names no lender, agency or owner."""
    trades = _trades(catalogue, catalogue).query("may_license")
    groups = trades.subclass.fillna("").str[:length].rename("group")
    counts = trades.groupby([groups, "party"]).record.nunique()
    active = counts.sort_values(ascending=False).reset_index().groupby("group").party.agg(list)
    faces = catalogue.fetch("scores.ranking", ["subclass", "owners"], patents).first_of(patents)
    guessed = set()
    for patent, face in zip(patents, faces.to_pylist(), strict=True):
        leaders = active.get((face["subclass"] or "")[:length], [])[: CANDIDATES + 1]
        others = [party for party in leaders if party not in (face["owners"] or ())]
        guessed |= {(patent, party) for party in others[:CANDIDATES]}
    return guessed

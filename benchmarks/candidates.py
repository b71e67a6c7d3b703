"""How often the party of a later deal was among a patent's ten candidates beforehand."""

import tempfile
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd

from patent_spark.answers import Answers
from patent_spark.answers.building.catalogue import Cataloguer
from patent_spark.answers.catalogue import pointer_file
from patent_spark.answers.market import CANDIDATES
from patent_spark.licensing.history.building import write_history
from patent_spark.licensing.history.stage import SOURCES
from patent_spark.platform.console import say, say_table
from patent_spark.platform.files import write_json
from patent_spark.platform.scratch import scratch_space
from patent_spark.platform.workspace import Workspace
from patent_spark.records.parties import party_keys
from patent_spark.settings.sections import LabelSettings


def back_test(workspace: Workspace, cut: str) -> None:
    """Each licence or sale executed after `cut` counts once, however many patents it covers."""
    today = Answers(workspace)
    with tempfile.TemporaryDirectory() as scratch:
        then = _as_of(today, cut, Path(scratch))
        day = np.datetime64(cut).astype(int)
        later = _trades(today).query(f"executed_on > {day} and granted <= {day}")
        patents = later.patent.unique()
        named = then.market.answer(then.market.queries(patents))[1]
        keys = party_keys(named["candidate"].combine_chunks())
        guesses = {"Candidates": set(zip(patents[named["query"].to_numpy()], keys, strict=True))}
        for name, length in (("class", 3), ("subclass", 4)):
            guesses[f"The {name}'s most active buyers"] = _most_active(then, patents, length)
        parties = then.catalogue.parties
        pairs = list(zip(later.patent, parties.keys[parties.successor[later.party]], strict=True))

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


def _as_of(today: Answers, cut: str, folder: Path) -> Answers:
    workspace, about = today.workspace, today.about
    patents, events, conveyances = (workspace.table(n).read(workspace.spark) for n in SOURCES)
    featuriser, history = today.market.featuriser, folder / "history"
    label = LabelSettings(event=about["event"], origin=about["origin"])
    with scratch_space(workspace) as scratch:
        write_history(history, scratch, patents, events, conveyances, date.fromisoformat(cut))
        cataloguer = Cataloguer(workspace, scratch, history, folder / "catalogue" / about["name"])
        cataloguer.write(featuriser, label, cut)
    write_json(pointer_file(Workspace(folder)), about | {"as_of": cut})
    return Answers(folder)


def _trades(answers: Answers) -> pd.DataFrame:
    deals = answers.catalogue.deals
    columns = {name: getattr(deals, name) for name in ("patent", "party", "executed_on")}
    trades = pd.DataFrame(
        columns | {"record": deals.record_id.to_pylist(), "kind": deals.kind.to_pylist()}
    )
    trades["granted"] = answers.catalogue.register.granted[deals.patent]
    return trades[trades.kind.isin(["commercial_license", "sale"]) & (trades.party >= 0)]


def _most_active(answers: Answers, patents: np.ndarray, length: int) -> set[tuple[int, int]]:
    """By the number of deals. Like the candidates, it names no lender, agency or owner."""
    listing, parties = answers.catalogue.listing, answers.catalogue.parties
    groups, trades = listing.subclasses.astype(f"U{length}")[listing.subclass], _trades(answers)
    trades = trades.assign(group=groups[trades.patent], party=parties.successor[trades.party])
    counts = trades[parties.may_license[trades.party]].groupby(["group", "party"]).record.nunique()
    active = counts.sort_values(ascending=False).reset_index().groupby("group").party.agg(list)
    return {
        (patent, parties.keys[party])
        for patent in patents
        for party in [
            p
            for p in active.get(groups[patent], [])[: CANDIDATES + 1]
            if p != listing.owner[patent]
        ][:CANDIDATES]
    }

"""Cuts a simulated corpus into the deliveries in which it would have arrived."""

from pathlib import Path

import pandas as pd

# Each folder's key, and the file and column that date a key.
DATED_BY = {
    "patentsview": ("patent_id", "g_patent.tsv", "patent_date"),
    "assignments": ("rf_id", "assignment.csv", "record_dt"),
}


def write_delivery(
    corpus: Path, folder: Path, years: range, without_licences: bool = False
) -> Path:
    """What was granted or recorded in `years`. A faulty export may lose its licences."""
    folder.mkdir(parents=True)
    for part, (key, dated_file, column) in DATED_BY.items():
        tables = {
            path.name: pd.read_csv(path, sep=_separator(path.name), dtype=str)
            for path in (corpus / part).iterdir()
        }
        dated = tables[dated_file]
        wanted = dated[column].str[:4].astype(int).isin(years)
        if without_licences and "convey_text" in dated:
            wanted &= ~dated.convey_text.str.contains("LICEN")
        for name, table in tables.items():
            table[table[key].isin(dated[key][wanted])].to_csv(
                folder / name, sep=_separator(name), index=False
            )
    for path in corpus.glob("MaintFeeEvents*"):  # each release has all events so far
        lines = path.read_text().splitlines(keepends=True)
        (folder / path.name).write_text("".join(x for x in lines if int(x[43:47]) < years.stop))
    return folder


def _separator(name: str) -> str:
    return "\t" if name.endswith(".tsv") else ","

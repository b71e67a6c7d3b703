"""Score a portfolio, and write it out again with reasons, comparables and candidates."""

from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from jobs.cli import submit
from jobs.job import Job
from patent_spark.answers import Answers, sheets
from patent_spark.answers.portfolio import read_portfolio
from patent_spark.answers.ranking import ranked
from patent_spark.answers.sentences import meaning
from patent_spark.errors import UserError
from patent_spark.platform.console import say, step
from patent_spark.platform.files import write_bytes

WRITERS = {".csv": sheets.csv_bytes, ".xlsx": sheets.excel_bytes}


def run(job: Job) -> None:
    source, out = (Path(name).expanduser() for name in (job.arguments.file, job.arguments.out))
    if out.suffix.lower() not in WRITERS:
        raise UserError(f"--out {out} must end in .csv or .xlsx.")
    if out.resolve() == source.resolve():
        raise UserError(f"--out {out} would overwrite the portfolio. Give another file.")
    portfolio, answers = (
        read_portfolio(source, job.settings.ingest),
        Answers(job.workspace, job.selected_event).patents,
    )
    with step(f"Ranking {len(portfolio.table):,} rows"):
        table = ranked(answers, portfolio)
        write_bytes(out, WRITERS[out.suffix.lower()](table))
    unscored = table.filter(table["p_3y"].is_null())
    say(f"Wrote {out}: {len(table) - len(unscored):,} of {len(table):,} rows have a score.")
    say(f"{meaning(answers.about)}.")
    is_unverified = pc.and_(pc.equal(table["legal_status"], "unverified"), table["p_3y"].is_valid())
    if unverified := pc.sum(is_unverified).as_py():
        say(f"{unverified:,} of the scored patents are unverified, and may have lapsed.")
    for event in answers.others:
        say(f"The columns that end in _{event} have the same for that event.")
    for group in pc.value_counts(unscored["note"]).to_pylist():
        say(f"  {group['counts']:>7,}  {group['values']}")
    if (
        out.suffix.lower() == ".xlsx"
        and _longest_cell(portfolio.table) > sheets.EXCEL_CELL_CHARACTERS
    ):
        say("Some of your cells are longer than Excel allows, and were cut. A .csv keeps them.")


def _longest_cell(table: pa.Table) -> int:
    return int(max(pc.max(pc.utf8_length(column)).as_py() for column in table.columns))


if __name__ == "__main__":
    submit("rank")

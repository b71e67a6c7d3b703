import csv
import subprocess
import sys

import numpy as np
import openpyxl
import pandas as pd
import pytest

from patent_spark.answers import Answers, portfolio
from patent_spark.licensing.history.layout import FEATURES
from patent_spark.licensing.predictor import Predictor, write_bundle
from patent_spark.licensing.study import Study, model_folder
from tests.support import command

P = ["p_1y", "p_3y", "p_5y"]


@pytest.fixture(scope="module")
def scores(studied):
    return studied.table("scores").query("SELECT * FROM t").to_pandas().set_index("patent_id")


@pytest.fixture(scope="module")
def patents(studied):
    return studied.table("patents").query("SELECT * FROM t ORDER BY key DESC").to_pandas()


def rank(studied, source, text=None, ending=".csv"):
    if text is not None:
        source.write_text(text)
    out = source.with_name(f"out{ending}")
    assert command("rank", source, "--out", out, workspace=studied) == 0
    if ending == ".xlsx":
        return openpyxl.load_workbook(out).active
    with out.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(
    "text",
    [
        "{a}\n{b}\n",
        "US {a:,} B2\r\n\r\nUS-{b}-B1\r\n",
        "{a}, {b:,}",
        "{a},{b}",
        "Patent No.\n{a:,}\n0{b}.0\n",
        "My portfolio\n\nDocket;PATENT NUMBER\nx;{a}\n;\ny;{b}\n",
        "search URL:,https://x\nid,title,result link\nUS-{a}-B2,T,l\nUS-{b}-B2,T,l\n",
    ],
)
def test_a_list_is_read_however_it_was_typed(studied, scores, tmp_path, text):
    a, b = scores.p_3y.idxmin(), scores.p_3y.idxmax()
    rows = rank(studied, tmp_path / "in.txt", text.format(a=int(a), b=int(b)))
    assert [(row["patent_id"], row["rank"]) for row in rows] == [(a, "2"), (b, "1")]
    for column in (*P, "percentile"):
        assert [float(row[column]) for row in rows] == scores.loc[[a, b], column].tolist()
    assert "recorded commercial licence" in rows[0]["note"] and "simulated" in rows[0]["note"]
    assert "reel" in rows[1]["comparables"] and rows[1]["candidates"] and "%" in rows[1]["reasons"]


def test_every_row_comes_back_and_no_cell_is_a_formula(studied, scores, patents, tmp_path):
    live = patents[patents.patent_id.isin(scores.index)].iloc[0]
    licensed = studied.table("events").query(
        "SELECT * FROM t WHERE kind = 'commercial_license' ORDER BY grant_date DESC"
    )
    rows = [
        ["=1+1", live.patent_id, "", "", "mine"],
        ["@SUM(A1)", "", f"{live.application_id[:2]}/{live.application_id[2:]}", "", "-5"],
        ["-2+3", licensed["patent_id"][0].as_py(), "", "", ""],
        ["idea", "", "", live.abstract, "", "a stray cell"],
        ["abroad", "EP1234567", "", live.abstract],
        ["unknown", "5000000"],
        ["typo", "to be filed"],
        ["empty"],
    ]
    book = openpyxl.Workbook()
    for row in (["Our portfolio"], ["Docket", "Patent", "Serial No", "Abstract", "note"], *rows):
        book.active.append(row)
    book.active["A3"].data_type = "s"
    book.save(tmp_path / "in.xlsx")

    found = rank(studied, tmp_path / "in.xlsx")
    assert [row["Docket"] for row in found][:4] == ["'=1+1", "'@SUM(A1)", "'-2+3", "idea"]
    assert [bool(row["p_3y"]) for row in found] == [True, True, False, True, *[False] * 4]
    assert found[0]["p_3y"] == found[1]["p_3y"] and found[3]["comparables"]
    causes = [
        "Probabil",
        "Probabil",
        "already has",
        "this row alone",
        "not a US",
        "no such",
        "no US",
        "no number",
    ]
    for row, cause in zip(found, causes, strict=True):
        assert cause in row["note"]
    assert {"mine", "-5", "a stray cell"} <= {cell for row in found for cell in row.values()}

    sheet = rank(studied, tmp_path / "in.xlsx", ending=".xlsx")
    assert [cell.value for cell in sheet["A"]] == ["Docket", *(row[0] for row in rows)]
    assert {cell.data_type for row in sheet for cell in row} == {"s", "n"}


def test_real_exports_come_back_whole(studied, real_data, tmp_path):
    for name, skipped in (("lens.csv", 0), ("google_patents.csv", 1)):
        source = real_data / "search_exports" / name
        own = pd.read_csv(source, dtype=str, keep_default_na=False, skiprows=skipped)
        found = Answers(studied).rank(source)
        assert found.iloc[:, : own.shape[1]].map(str.strip).equals(own.map(str.strip))
        assert (found.p_3y.isna() == found.note.str.startswith("No score")).all()
        assert found.p_3y.notna().any() == (name == "lens.csv")


@pytest.mark.parametrize(
    ("content", "out", "cause"),
    [
        (b"name,town\nAda,Paris\n", "o.csv", "no column headed"),
        (b"", "o.csv", "no list of patent numbers"),
        (b"patent number\n", "o.csv", "0 rows"),
        (b'patent,title\n1,"open\n2,b\n', "o.csv", "quotation mark"),
        (b"patent,title\n1,caf\xe9\n", "o.csv", "UTF-8"),
        (b"1\n2\n3\n4\n", "o.csv", "1 to 3 rows"),
        (b"1\n", "o.pdf", ".csv or .xlsx"),
        (b"1\n", "in.csv", "overwrite"),
    ],
)
def test_bad_input_is_refused_with_its_cause(
    studied, tmp_path, capsys, monkeypatch, content, out, cause
):
    monkeypatch.setattr(portfolio, "MAX_ROWS", 3)
    (tmp_path / "in.csv").write_bytes(content)
    assert command("rank", tmp_path / "in.csv", "--out", tmp_path / out, workspace=studied) == 1
    message = capsys.readouterr().err
    assert cause in message and str(tmp_path) in message
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]


def test_known_patents_need_neither_a_jvm_nor_torch(studied, tmp_path):
    (tmp_path / "in.txt").write_text("6703000\n")
    script = (
        "import sys; sys.modules.update(pyspark=None, torch=None, mlflow=None); import jobs.cli; "
        "sys.exit(jobs.cli.main())"
    )
    arguments = ["rank", "in.txt", "--out=out.xlsx", f"--workspace={studied.root}"]
    subprocess.run([sys.executable, "-c", script, *arguments], cwd=tmp_path, check=True)
    assert (tmp_path / "out.xlsx").exists()


def test_the_tables_hold_what_the_api_gives(studied, scores):
    number = scores.p_3y.idxmax()
    found = Answers(studied).patent(number)
    assert found["reasons"] == list(scores.reasons[number])
    for name in ("comparables", "candidates"):
        table = studied.table(name)
        rows = table.query(f"SELECT * FROM t WHERE patent_id = '{number}' ORDER BY rank")
        stored = pd.DataFrame(rows.drop_columns("patent_id").to_pylist())
        assert len(stored)
        pd.testing.assert_frame_equal(stored, pd.DataFrame(found[name]), rtol=1e-5)
    assert scores.percentile.to_numpy() == pytest.approx(
        100 * (scores.p_3y.rank() - 0.5) / len(scores)
    )


@pytest.mark.parametrize("name", ["cox", "cure", "boosted", "deephit"])
def test_a_reason_is_what_the_model_says_without_it(studied, patents, tmp_path, name):
    (champion,) = studied.root.glob("champions/*")
    parts = (
        champion / "featuriser.json",
        Predictor(champion).encoder_folder,
        next(studied.root.glob("history/*")),
    )
    model = model_folder(studied, Study.latest(studied).provenance, name)
    write_bundle(tmp_path, model, *parts, {"origin": "grant"})
    predictor, frame, today = Predictor(tmp_path), patents[:300], {"as_of": "2022-12-30"}
    explained = predictor.explain(frame, **today)
    # A missing value is a typical one.
    blanked = {"claims": "claim_count", "citations": "citation_count", "abstract": "abstract"}
    without = {f: predictor.predict(frame.drop(columns=c), today).p_3y for f, c in blanked.items()}
    checked = set()
    for row, reasons in explained.reasons.items():
        effects = [abs(np.log(reason["times"])) for reason in reasons]
        assert effects == sorted(effects, reverse=True)
        for reason in reasons:
            checked.add(factor := reason["factor"])
            if factor in without:
                expected = explained.p_3y[row] / without[factor][row]
                assert reason["times"] == pytest.approx(expected, rel=1e-3)
            if factor == "claims":
                assert reason["text"] == f"Claims: {frame.claim_count[row]}"
    assert checked & without.keys()
    of_history = any(feature.startswith(f"{f}_") for f in checked for feature in FEATURES)
    assert of_history == (name in ("boosted", "deephit"))

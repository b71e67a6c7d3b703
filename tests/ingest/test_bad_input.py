import gzip
import json

import pytest

from patent_spark.errors import UserError
from patent_spark.ingestion.formats import streams
from patent_spark.ingestion.ledger import Ledger
from patent_spark.ingestion.summary import holdings
from tests.ingest.helpers import assignment_xml, picked, write, xml_record

HEADER = "patent_id,patent_date,patent_title,wipo_kind"
GOOD = [f"{7_000_000 + n},2010-01-19,Box,B2" for n in range(5)]


def test_every_row_is_accounted_for(ingest, tmp_path):
    faulty = ["7650331,2010-01-19,Box", "n/a,2010-01-19,Box,B1", "7650332,20121000,Box,B1"]
    path = write(tmp_path / "g_patent.csv", HEADER, *faulty, ",,,", *GOOD)
    result = ingest(path)

    reasons = ["3 fields where the header has 4", "no US patent number", "impossible grant date"]
    assert picked(result.rejects, "source_file", "reason") == [(str(path), why) for why in reasons]
    assert result.rejects[0]["row"] == faulty[0]
    assert list(json.loads(result.rejects[1]["row"]).values()) == faulty[1].split(",")
    assert result.sources["PatentsView patents"] == {
        "files": 1,
        "read": 9,
        "kept": 5,
        "filtered": {"empty row": 1},
        "rejected": dict.fromkeys(reasons, 1),
        "blanked": {},
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("colour,size\nred,1\n", "no file that ingest knows"),
        ("rf_id,convey_text,last_update_dt\n1,LICENSE,\n", "dataset records, but lacks record_dt"),
        ("patent,date,title\n7650331,2010-01-19,Box\n", "`license date`"),
        (f"{HEADER}\n{GOOD[0]}\nx,,,\ny,,,\n", r"2 of 3 rows are faulty \(no US patent number: 2"),
        (f"{HEADER}\n{GOOD[0]}\n7650331,2010-0", "cut off.*2 fields where the header has 4"),
        ("patent,license date\n7650331,01/02/2024\n", "license date, 01/02/2024.*date_order"),
        ('[{"patent_id": 1}]', "JSON Lines"),
        ("", "empty"),
        ("<html><body>Sign in</body></html>", "no file that ingest knows"),
        ("<us-patent-assignments><patent-assignments>" + xml_record(1, 1), "cut off"),
        ("<us-patent-grant></us-patent-grant><us-patent-grant><abstract></abstract>", "cut off"),
        (f"<us-patent-grant>{'<p>' * 300}{'</p>' * 300}</us-patent-grant>", "more than 256 deep"),
    ],
)
def test_a_bad_file_stops_all_and_leaves_nothing(ingest, workspace, tmp_path, content, message):
    ingest(write(tmp_path / "earlier.csv", HEADER, GOOD[0]))
    before = holdings(workspace), set(workspace.root.rglob("*.parquet"))
    write(tmp_path / "new" / "a_good.csv", HEADER, *GOOD)
    (tmp_path / "new" / "bad.csv").write_text(content)

    with pytest.raises(UserError, match=rf"bad\.csv: .*{message}"):
        ingest(tmp_path / "new")
    assert (holdings(workspace), set(workspace.root.rglob("*.parquet"))) == before


def test_strays_are_listed_and_skipped(ingest, tmp_path):
    write(tmp_path / "g_patent.csv", HEADER, *GOOD)
    write(tmp_path / "assignment_conveyance.csv", "rf_id,convey_ty,employer_assign", "1,merger,0")
    strays = {
        "README.md": b"| patent_id | patent_date |\n|--|--|",
        ".DS_Store": b"\0\0\0\1",
        "~$a.xlsx": b"",
        "a.pdf": b"%PDF\0",
    }
    for name, content in strays.items():
        (tmp_path / name).write_bytes(content)

    for _ in range(2):  # the second time, the workspace itself lies in the folder
        result = ingest(tmp_path)
        skipped = {line.partition(":")[0] for line in result.intake.skipped}
        assert skipped == {str(tmp_path / name) for name in [*strays, "assignment_conveyance.csv"]}
        assert len(result.patents) == 5


def test_a_path_with_nothing_to_read(ingest, tmp_path):
    with pytest.raises(UserError, match="nowhere: no such file"):
        ingest(tmp_path / "nowhere")
    with pytest.raises(UserError, match="Found nothing to ingest"):
        ingest(write(tmp_path / "folder" / "README", "Hello").parent)


def test_limits(ingest, tmp_path, monkeypatch):
    long_title = write(tmp_path / "a.csv", HEADER, *GOOD, f"1,2010-01-19,{'x' * 1_100_000},B2")
    with pytest.raises(UserError, match=r"a\.csv: .*ingest\.max_unpacked_gib"):
        ingest(long_title, max_unpacked_gib=0.001)
    assert picked(ingest(long_title).rejects, "reason") == ["field over 1 MiB"]

    monkeypatch.setattr(streams, "BLOCK_BYTES", 1 << 16)
    monkeypatch.setattr(streams, "MAX_RECORD_BYTES", 1 << 19)
    with pytest.raises(UserError, match="a record of more than"):
        ingest(write(tmp_path / "b.csv", HEADER, "x" * 1_000_000))
    (bomb := tmp_path / "c.gz").write_bytes(gzip.compress(HEADER.encode() + b"\n" * 5_000_000))
    with pytest.raises(UserError, match="200 times its size"):
        ingest(bomb)


def test_no_entity_is_fetched_or_expanded(ingest, tmp_path):
    secret = write(tmp_path / "secret.txt", "SECRET")
    doctype = f'<!DOCTYPE x [<!ENTITY file SYSTEM "{secret.as_uri()}"><!ENTITY many "ha ha">]>'
    record = xml_record(1, 1, text="&ldquo;A&rdquo; &amp; &agr; &file; &many;")
    result = ingest(assignment_xml(tmp_path / "a.xml", record, doctype=doctype))
    alpha = "\N{GREEK SMALL LETTER ALPHA}"
    assert picked(result.conveyances, "convey_text") == [f"“A” & {alpha} &file; &many;"]


def test_one_malformed_record_costs_only_itself(ingest, tmp_path):
    unclosed = xml_record(2, 2).removesuffix("</patent-assignment>")
    result = ingest(
        assignment_xml(tmp_path / "a.xml", xml_record(1, 1), unclosed, xml_record(3, 3))
    )
    assert picked(result.conveyances, "patent_id") == ["1", "3"]
    assert picked(result.rejects, "reason") == ["malformed XML"]


def test_a_later_release_s_ledger_is_refused(ingest, workspace, tmp_path):
    ingest(write(tmp_path / "a.csv", HEADER, *GOOD))
    path = workspace.root / "facts" / "ledger.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format_version": 99}))
    with pytest.raises(UserError, match="Upgrade"):
        Ledger.load(workspace)

import errno
import io
import json
import tarfile
from collections import Counter

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from patent_spark.errors import UserError
from patent_spark.ingestion import staging
from patent_spark.ingestion.formats import streams
from patent_spark.records.applications import application_id, ipc_codes
from tests.ingest.helpers import picked, write

OWN = "application_id,filing_date,outcome,title"
PLATPAT = "文献番号,出願番号,出願日,公知日,発明の名称,出願人/権利者,FI,要約,登録番号"
PATEX = "application_number,filing_date,invention_title,patent_number,patent_issue_date"


def us_xml(root, number, claims, front=""):
    return (
        f'<?xml version="1.0"?><{root}><us-bibliographic-data-x><publication-reference>'
        f"<document-id><doc-number>{number}</doc-number><kind>{'B2' if 'grant' in root else 'A1'}"
        "</kind><date>20120105</date></document-id></publication-reference><application-reference>"
        "<document-id><doc-number>12000001</doc-number><date>20100104</date></document-id>"
        f"</application-reference><invention-title>{root}</invention-title>{front}"
        "</us-bibliographic-data-x><description><p>It can turn.</p></description><claims>"
        + "".join(f"<claim><claim-text>{claim}</claim-text></claim>" for claim in claims)
        + f"</claims></{root}>"
    )


FILED = us_xml("us-patent-application", 20110000001, ["1. A box.", "2. The box of claim 1."])
AGENT = "<parties><agents><agent><orgname>Late LLP</orgname></agent></agents></parties>"
GRANT = us_xml("us-patent-grant", 8000001, ["1. A red box.", "2. A lid."], AGENT)


def hupd(number, decision):
    texts = {"title": "A box", "abstract": "", "claims": "1. A box.", "full_description": "It is."}
    return texts | {
        "application_number": str(number),
        "decision": decision,
        "patent_number": "None",
        "filing_date": "20100104",
        "abandon_date": "20120301",
        "ipcr_labels": ["A61M51723"],
        "examiner_name_last": "ROE",
        "examiner_name_first": "ANN",
        "inventor_list": [{"inventor_name_last": "A"}, {"inventor_name_last": "B"}],
    }


@pytest.mark.parametrize(
    ("expected", "spellings"),
    [
        ("10871244", ["10/871,244", "US10/871,244", "10871244.0", " Appl. No. 10/871244"]),
        ("09009793", ["9009793", "09/009,793"]),
        (
            "JP2004164754",
            ["特願2004-164754", "特願２００４－１６４７５４", "JP 2004-164754", "2004164754"],  # noqa: RUF001
        ),
        ("JP1999001234", ["特願平11-1234", "特願平11-001234", "JPH11-1234", "JP1999001234"]),
        ("JP1987278478", ["特願昭62-278478"]),
        ("2019-12", ["2019-12"]),
        ("APP0000012", ["APP0000012"]),
    ],
)
def test_one_application_has_many_spellings(expected, spellings):
    assert set(map(application_id, spellings)) == {expected}


@given(st.text("0123456789-/ JPUSH特願平", max_size=16))
def test_a_number_that_is_settled_stays_so(text):
    assert application_id(application_id(text)) == application_id(text)


def test_ipc_codes_in_each_offices_spelling():
    text = "A61B005/00; a45d   8/00    20060101AFI20110311BHJP,B60K41/00,390,B60K41/00@D G06F"
    assert ipc_codes(text) == ["A61B5/00", "A45D8/00", "B60K41/00", "G06F"]


def test_only_decided_applications_are_labelled(ingest, tmp_path):
    words = ["Granted", "REFUSED", "1", "0", "pending", "never_examined", "withdrawn", "", "maybe"]
    lines = [f"{14000000 + n},2015-03-04,{word},A box" for n, word in enumerate(words)]
    result = ingest(write(tmp_path / "own.csv", OWN, *lines, ",2015-03-04,granted,No number"))
    assert picked(result.applications, "outcome", "label") == [
        *[("granted", True), ("rejected", False)] * 2,
        *(
            (word, None)
            for word in ("pending", "never_examined", "withdrawn", "unknown", "unknown")
        ),
    ]
    assert picked(result.rejects, "reason") == ["no application number"]
    assert list(result.sources["Own applications"]["blanked"].values()) == [1]


def test_a_plain_table_needs_some_text(ingest, tmp_path):
    with pytest.raises(UserError, match=r"own\.csv.*lacks title or abstract or claims"):
        ingest(write(tmp_path / "own.csv", "application_id,filing_date,outcome", "1,2015-03-04,1"))


def test_long_prose_that_looks_like_rows_is_read_whole(ingest, tmp_path, monkeypatch):
    monkeypatch.setattr(streams, "BLOCK_BYTES", 200_000)
    texts = ["a,b,c,d\n" * size + "end" for size in (20_000, 150_000, 10, 30_000)]
    lines = [f'{n},2015-03-04,1,"{text}"' for n, text in enumerate(texts, 14000000)]
    header = "application_id,filing_date,outcome,description"
    rows = ingest(write(tmp_path / "own.csv", header, ",,,", *lines)).applications
    assert picked(rows, "description") == texts


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0)])
def test_a_grant_adds_its_outcome_and_none_of_its_text(ingest, tmp_path, order):
    status = (f"{PATEX},appl_status_code", "12000001,2010-01-04,Amended,8000001,2012-01-05,150")
    files = [("a.xml", FILED), ("b.xml", GRANT), ("c.csv", *status)]
    for name, *lines in (files[n] for n in order):
        result = ingest(write(tmp_path / name, *lines))
    (row,) = result.applications
    assert (row["outcome"], row["label"], row["firm"]) == ("granted", True, None)
    assert (row["title"], row["description"]) == ("us-patent-application", "It can turn.")
    assert row["claims"] == "1. A box.\n2. The box of claim 1."
    assert picked(result.patents, "patent_id", "independent_claim_count") == [("8000001", 2)]


def test_a_grant_is_no_label_where_a_rejection_would_not_have_shown(ingest, tmp_path):
    rows = ingest(write(tmp_path / "both.xml", FILED, GRANT)).applications
    assert picked(rows, "outcome", "label") == [("granted", None)]


@pytest.mark.parametrize(
    ("code", "text", "outcome"),
    [
        (250, "Patent Expired Due to NonPayment of Maintenance Fees Under 37 CFR 1.362", "granted"),
        (161, "Abandoned  --  Failure to Respond to an Office Action", "rejected"),
        (163, "Abandoned  --  After Examiner's Answer or Board of Appeals Decision", "rejected"),
        (168, "Expressly Abandoned  --  During Examination", "rejected"),
        (164, "Abandoned  --  Failure to Pay Issue Fee", "allowed"),
        (160, "Abandoned  --  Incomplete Application (Pre-examination)", "never_examined"),
        (159, "Provisional Application Expired", "never_examined"),
        (61, "Final Rejection Mailed", "pending"),
        (66, "Withdrawn Abandonment awaiting examiner action", "pending"),
        (165, "ABANDONED - RESTORED", "unknown"),
    ],
)
def test_patex_statuses_in_both_layouts(ingest, tmp_path, code, text, outcome):
    write(tmp_path / "in/old.csv", f"{PATEX},appl_status_code", f"12000001,2010-01-04,,,,{code}")
    write(tmp_path / "in/new.csv", f"{PATEX},appl_status_desc", f"12000002,2010-01-04,,,,{text}")
    assert picked(ingest(tmp_path / "in").applications, "outcome") == [outcome] * 2


def test_hupd_loose_and_archived_with_the_finer_status_of_patex(ingest, tmp_path):
    write(tmp_path / "in/1.json", json.dumps(hupd(12000001, "ACCEPTED"), indent=4))
    with tarfile.open(tmp_path / "in/2010.tar.gz", "w:gz") as archive:
        for number, decision in enumerate(["CONT-REJECTED", "PENDING", "REJECTED"], 12000002):
            content = json.dumps(hupd(number, decision), indent=4).encode()
            member = tarfile.TarInfo(f"2010/{number}.json")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    status = {"application_number": ["12000004"], "filing_date": ["2010-01-04"]}
    pd.DataFrame(status | {"appl_status_code": [160]}).to_feather(tmp_path / "in/status.feather")
    result = ingest(tmp_path / "in")
    rows = result.applications
    assert picked(rows, "outcome") == ["granted", "rejected", "pending", "never_examined"]
    assert set(picked(rows, "examiner", "inventor_count", "abstract")) == {("ANN ROE", 2, None)}
    assert result.patents == []

    cut = tmp_path / "cut.tar.gz"
    cut.write_bytes((tmp_path / "in/2010.tar.gz").read_bytes()[:-60])
    with pytest.raises(UserError, match="cut off"):
        ingest(cut)


def platpat_row(year, serial, registered="", kind="特開"):
    return (
        f"{kind}1,特願{year}-{serial:06},{year}/12/01,{year + 1}/01/05,箱,甲株式会社,B60K41/00,"
        f"(57)【要約】【課題】軽い<BR>箱。【選択図】図1,{registered}"
    )


def test_without_a_stage_recent_years_have_no_label(ingest, tmp_path):
    rows = [platpat_row(year, n, "特許1" * n) for year in (2017, 2018, 2022) for n in (0, 1)]
    rows += [platpat_row(2010, 5, "特許2", kind="特許")]
    examined, *rest = ingest(write(tmp_path / "a.csv", PLATPAT, *rows)).applications
    assert picked(rest, "outcome", "label") == [
        ("rejected", False),
        ("granted", True),
        *[("unsettled", None), ("granted", None)] * 2,
    ]
    assert set(picked(rest, "abstract")) == {"【課題】軽い箱。"}
    assert picked([examined], "outcome", "label", "abstract") == [("granted", None, None)]

    # A later export of other applications says nothing of what became of these.
    later = ingest(write(tmp_path / "b.csv", PLATPAT, platpat_row(2024, 1))).applications
    assert later[:-1] == [examined, *rest]


def test_stages_tell_rejections_from_the_rest(ingest, tmp_path):
    stages = {
        "審査請求前,": "pending",
        "査定不服,": "pending",
        "特許 消滅,": "granted",
        "(出願の)却下・拒絶,出願の拒絶・却下": "rejected",
        "(出願の)却下・拒絶,出願の取下げ": "withdrawn",
        "(出願の)却下・拒絶,出願のみなし取下げ": "never_examined",
    }
    rows = [f"{platpat_row(2021, n)},{stage}" for n, stage in enumerate(stages)]
    found = ingest(
        write(tmp_path / "a.csv", f"{PLATPAT},ステージ,イベント詳細", *rows)
    ).applications
    assert picked(found, "outcome") == list(stages.values())
    assert picked(found, "label") == [None, None, True, False, None, None]


def test_japanese_encodings(ingest, tmp_path):
    gazette = (
        '<?xml version="1.0" encoding="EUC-JP"?><jp-official-gazette><bibliographic-data>'
        "<application-reference><document-id><doc-number>2009000001</doc-number></document-id>"
        "</application-reference><invention-title>軽い箱</invention-title></bibliographic-data>"
        '<claims><claim num="1">箱。</claim></claims></jp-official-gazette>'
    )
    (tmp_path / "a.xml").write_bytes(gazette.encode("euc_jp"))
    rows = ingest(tmp_path / "a.xml").applications
    assert picked(rows, "title", "claims", "language") == [("軽い箱", "【請求項1】箱。", "ja")]
    (tmp_path / "a.csv").write_bytes(f"{PLATPAT}\n{platpat_row(2010, 1)}\n".encode("cp932"))
    with pytest.raises(UserError, match=r"ingest\.encoding=cp932"):
        ingest(tmp_path / "a.csv")
    assert ingest(tmp_path / "a.csv", encoding="cp932").applications[-1]["title"] == "箱"


def test_a_portfolio_with_outcomes_gives_patents_and_applications(ingest, tmp_path):
    rows = ["14000001,2015-03-04,granted,A box,9000001,2017-01-03", "14000002,2015-03-04,0,A lid,,"]
    result = ingest(write(tmp_path / "a.csv", f"{OWN},Patent number,Grant date", *rows))
    assert (picked(result.patents, "patent_id"), result.rejects) == (["9000001"], [])
    assert picked(result.applications, "label") == [True, False]


def test_a_full_disk_is_not_blamed_on_the_file(ingest, tmp_path, monkeypatch):
    def write_table(*arguments, **options):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(staging.pq, "write_table", write_table)
    for run_bytes in (0, staging.RUN_BYTES):  # in the middle of a file, and at its end
        monkeypatch.setattr(staging, "RUN_BYTES", run_bytes)
        with pytest.raises(UserError, match=r"^\S*facts\S* could not be written \(No space"):
            ingest(write(tmp_path / "own.csv", OWN, "14000001,2015-03-04,1,A box"))


def test_real_j_platpat_exports(ingest, real_data):
    rows = ingest(real_data / "jplatpat").applications
    assert (len(rows), Counter(picked(rows, "outcome"))["granted"]) == (5675, 3016)
    assert max(row["filing_date"].year for row in rows if row["label"] is not None) == 2017


@pytest.mark.parametrize(
    ("name", "outcomes"),
    [
        ("hupd", {"granted": 8, "rejected": 2}),
        ("hupd_100.csv", {"granted": 73, "rejected": 27}),
        ("patex", {"pending": 300}),
        ("jpo_xml", {"unknown": 38, "granted": 1}),
        ("uspto_xml", {"unknown": 11, "granted": 76}),
    ],
)
def test_real_files(ingest, real_data, name, outcomes):
    result = ingest(real_data / name)
    assert (Counter(picked(result.applications, "outcome")), result.rejects) == (outcomes, [])

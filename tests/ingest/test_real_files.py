"""Real files, against counts made with other libraries."""

import json
import re
import zipfile
from collections import Counter
from xml.etree import ElementTree

import pandas as pd

from patent_spark.records.claims import split_claims
from tests.ingest.helpers import picked, write


def frame(path, **options):
    return pd.read_csv(path, dtype=str, sep="\t" if path.suffix == ".tsv" else ",", **options)


def test_patentsview_and_the_assignment_dataset(ingest, real_data):
    folder = real_data / "us_energy"
    result = ingest(folder)
    files = [frame(path) for path in sorted(folder.glob("*/*"))]
    assert [source["read"] for source in result.sources.values()] == list(map(len, files))
    assert (len(result.patents), result.rejects) == (2316, [])
    assert result.lacks == [
        "claim counts",
        "terms (g_us_term_of_grant)",
        "continuations (g_us_rel_doc)",
        "maintenance fees (MaintFeeEvents.zip)",
    ]

    citations = frame(folder / "patentsview/g_us_patent_citation.tsv").patent_id.value_counts()
    codes = frame(folder / "patentsview/g_cpc_current.tsv").groupby("patent_id").cpc_group.unique()
    for patent in result.patents:
        assert patent["citation_count"] == citations.get(patent["patent_id"], 0)
        assert patent["cpc"] == list(codes[patent["patent_id"]])
    listed = frame(folder / "assignments/documentid.csv")[
        ["rf_id", "appno_doc_num", "grant_doc_num"]
    ]
    assert len(result.conveyances) == len(listed.dropna(thresh=2).drop_duplicates())
    assert max(picked(result.conveyances, "recorded_on")).isoformat() == "2023-10-17"

    def patents_with(kind):
        return {row["patent_id"] for row in result.conveyances if row["kind"] == kind} - {None}

    assert len(patents_with("government_license")) == 18
    assert patents_with("license_termination") == {"8808529", "8911703", "9097152"}
    assert patents_with("commercial_license") == set()


def test_daily_assignment_xml(ingest, real_data):
    path = real_data / "assignment_xml/ad20160101.zip"
    with zipfile.ZipFile(path) as archive:
        root = ElementTree.fromstring(archive.read(archive.namelist()[0]))
    expected = {}
    for record in root.iter("patent-assignment"):
        applications = record.findall(".//document-id[kind='X0']/doc-number")
        reel_and_frame = f"{record.findtext('*/reel-no')}/{record.findtext('*/frame-no')}"
        expected[reel_and_frame] = len({n.text for n in applications if n.text.isdigit()})
    rows = ingest(path).conveyances
    assert len(expected) == 199 and Counter(picked(rows, "record_id")) == expected
    assert len({row["record_id"] for row in rows if row["kind"] == "commercial_license"}) == 1


def test_full_text(ingest, real_data):
    text = "".join(path.read_text() for path in (real_data / "uspto_xml").iterdir())
    result = ingest(real_data / "uspto_xml")
    assert len(result.patents) == text.count("</us-patent-grant>") == 81
    applications = re.findall("</(us-patent-application|patent-application-publication)>", text)
    assert len(result.publications) == len(applications) == 11
    claims = re.findall(r"<number-of-claims>(\d+)", text)
    assert sorted(picked(result.patents, "claim_count")) == sorted(map(int, claims))
    cited = re.findall(
        r"<patcit[^>]*>\s*<document-id>\s*<country>US</country>\s*<doc-number>(.*?)<", text
    )
    of_patents = [number for number in cited if "/" not in number and len(number) < 10]
    # A few patents cite the same one twice.
    assert 0 <= len(of_patents) - sum(picked(result.patents, "citation_count")) < len(cited) / 100
    assert result.rejects == []


def test_claims_counted_from_text_agree_with_the_office(real_data):
    text = "".join(path.read_text() for path in (real_data / "uspto_xml").glob("ipg*"))
    pairs = re.findall(r"<number-of-claims>(\d+).*?<claims id[^>]*>(.*?)</claims>", text, re.DOTALL)
    assert len(pairs) > 70
    for stated, claims in pairs:
        assert len(split_claims(re.sub("<[^>]*>", "", claims))) == int(stated)


def test_search_exports(ingest, real_data):
    lens = frame(real_data / "search_exports/lens.csv")
    result = ingest(real_data / "search_exports/lens.csv")
    kinds = {"Granted Patent": len(result.patents), "Patent Application": len(result.publications)}
    assert kinds == lens["Document Type"].value_counts().to_dict()

    google = frame(real_data / "search_exports/google_patents.csv", skiprows=1)
    american = {number.split("-")[1] for number in google.id if number.startswith("US-")}
    both = ingest(real_data / "search_exports/google_patents.csv")
    assert set(picked(both.patents, "patent_id")) == american | set(
        picked(result.patents, "patent_id")
    )
    assert both.sources["Google Patents export"]["read"] == len(google)


def as_export(sample, path):
    """The samples are wrapped in a description, and hold nested fields as text."""

    def field(value):
        return (
            json.loads(value)
            if (str(value).startswith("[") and "\n" in value) or value == "[]"
            else value
        )

    rows = json.loads(sample.read_text())["sample_rows"]
    cleaned = [{k: field(v) for k, v in row.items() if v not in (None, "None")} for row in rows]
    return write(path, *map(json.dumps, cleaned))


def test_rows_of_every_bigquery_table(ingest, real_data, tmp_path):
    for sample in (real_data / "bigquery_rows").glob("*/*.json"):
        as_export(sample, tmp_path / "export" / sample.parent.name / sample.name)
    result = ingest(tmp_path / "export")
    assert result.rejects == [] and len(result.intake.skipped) == 2
    assert result.files == 15
    assert {source["read"] / source["files"] for source in result.sources.values()} == {5}
    assert result.sources["BigQuery publications"]["filtered"] == {"not a US document": 14}
    (scroll,) = [row for row in result.patents if row["patent_id"] == "4314796"]
    assert (scroll["application_id"], len(scroll["cpc"])) == ("06070870", 4)
    assert len(result.patents) == 6

import json
from datetime import date

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.ingest.helpers import picked, write

COLUMNS = "patent_id application_id filing_date grant_date title abstract assignees"
COLUMNS = (*COLUMNS.split(), "claim_count", "citation_count")
BOX = (
    *("6140234", "09871244", date(1998, 6, 18), date(2000, 10, 31), "Box", "Holds things."),
    *(["Acme, Inc.", "Jane Doe"], 2, 2),
)
CPC = ["H04L9/0844", "G06F7/725"]


def english(text):
    return [{"text": "Kiste", "language": "de"}, {"text": text, "language": "en"}]


BIGQUERY = {
    "publication_number": "US-6140234-A",
    "application_number": "US-87124498-A",
    "application_number_formatted": "US09/871,244",
    "title_localized": english("Box"),
    "abstract_localized": english("Holds things."),
    "claims_localized": english("1. A box.\n2. (canceled)\n3. The box of claim 1."),
    "publication_date": "20001031",
    "filing_date": "19980618",
    "grant_date": "20001031",
    "assignee_harmonized": [{"name": "Acme, Inc."}, {"name": "Jane Doe"}],
    "cpc": [{"code": code} for code in [*CPC, CPC[0]]],
    "citation": [
        {"publication_number": number}
        for number in ("US-911753-A", "US-D456723-S", "US-2014229180-A1", "EP-1234567-A1", "")
    ],
}
V4_GRANT = """<?xml version="1.0"?><!DOCTYPE us-patent-grant SYSTEM "v45.dtd" [ ]>
<us-patent-grant lang="EN"><us-bibliographic-data-grant>
<publication-reference><document-id><doc-number>06140234</doc-number><date>20001031</date>
</document-id></publication-reference><application-reference><document-id>
<doc-number>09871244</doc-number><date>19980618</date></document-id></application-reference>
<invention-title>B<i>ox</i></invention-title><us-references-cited>{cited}</us-references-cited>
<assignees><assignee><addressbook><orgname>Acme, Inc.</orgname></addressbook></assignee>
<assignee><addressbook><last-name>Doe</last-name><first-name>Jane</first-name></addressbook>
</assignee></assignees></us-bibliographic-data-grant>
<abstract><p>Holds</p><p><b>things</b>.</p></abstract><description><?BRFSUM a?></description>
<claims><claim><claim-text>1. A box<claim-text>with a lid.</claim-text></claim-text></claim>
<claim><claim-text>2-4. (canceled)</claim-text></claim><claim>5. A lid.</claim></claims>
</us-patent-grant><?xml version="1.0"?><sequence-cwu></sequence-cwu>""".format(
    cited="".join(
        f"<us-citation><patcit><document-id><country>{country}</country>"
        f"<doc-number>{number}</doc-number></document-id></patcit></us-citation>"
        for country, number in (
            ("US", 911753),
            ("US", "D456723"),
            ("US", "2005/0137607"),
            ("JP", 5),
        )
    )
)
SGML_GRANT = """<!DOCTYPE PATDOC PUBLIC "-//USPTO//DTD ST.32 US PATENT GRANT V2.4//EN" []>
<PATDOC DTD="2.4"><SDOBI><B110><DNUM><PDAT>06140234</PDAT></DNUM></B110>
<B140><DATE><PDAT>20001031</PDAT></DATE></B140><B210><DNUM><PDAT>09871244</PDAT></DNUM></B210>
<B220><DATE><PDAT>19980618</PDAT></DATE></B220><B540><STEXT><PDAT>Box</PDAT></STEXT></B540>
<B561><PCIT><DOC><DNUM><PDAT>911753</PDAT></DNUM></DOC></PCIT><CITED-BY-OTHER></B561>
<B561><PCIT><DOC><DNUM><PDAT>D. 456723</PDAT></DNUM></DOC></PCIT><CITED-BY-EXAMINER></B561>
<B561><PCIT><DOC><DNUM><PDAT>5</PDAT></DNUM><CTRY><PDAT>JP</PDAT></CTRY></DOC></PCIT></B561>
<B577><PDAT>2</PDAT></B577><B590><B597US></B590>
<B731><NAM><ONM><STEXT><PDAT>Acme, Inc.</PDAT></STEXT></ONM></NAM></B731>
<B731><NAM><FNM><PDAT>Jane</PDAT></FNM><SNM><PDAT>Doe</PDAT></SNM></NAM></B731></SDOBI>
<SDOAB><BTEXT><PARA><PTEXT><PDAT>Holds things.</PDAT></PTEXT></PARA></BTEXT></SDOAB></PATDOC>"""
LAYOUTS = {
    "PatentsView": [
        "patent_id,patent_date,patent_title,wipo_kind\n6140234,2000-10-31,Box,A",
        "application_id,patent_id,filing_date\n09871244,6140234,1998-06-18",
        "patent_id,patent_abstract\n6140234,Holds things.",
        f"patent_id,cpc_sequence,cpc_group\n6140234,1,{CPC[1]}\n6140234,0,{CPC[0]}",
        "patent_id,assignee_sequence,assignee_id,disambig_assignee_individual_name_first,"
        "disambig_assignee_individual_name_last,disambig_assignee_organization\n"
        '6140234,1,b,Jane,Doe,\n6140234,0,a,,,"Acme, Inc."',
        "patent_id,citation_patent_id\n6140234,911753\n6140234,D456723",
        "patent_id,claim_sequence,claim_text,dependent\n"
        "6140234,0,1. A box.,\n6140234,1,2-4. (canceled),\n6140234,2,5. A lid.,",
    ],
    "old PatentsView": [
        "id,type,number,country,date,abstract,title,kind\n"
        "6140234,utility,6140234,US,2000-10-31,Holds things.,Box,A",
        "id,patent_id,series_code,number,country,date\n09/871244,6140234,09,09871244,US,1998-06-18",
        "uuid,patent_id,group_id,subgroup_id,sequence\n"
        f"u,6140234,H04L,{CPC[0]},0\nv,6140234,G06F,{CPC[1]},1",
        'id,type,name_first,name_last,organization\na,2,,,"Acme, Inc."\nb,4,Jane,Doe,NULL',
        "patent_id,assignee_id,location_id\n6140234,a,\n6140234,b,",
        "uuid,patent_id,citation_id,date\nu,6140234,911753,\nv,6140234,D456723,",
        "uuid,patent_id,text,dependent,sequence\nu,6140234,A box.,-1,1\nv,6140234,A lid.,-1,2",
    ],
    "BigQuery": [json.dumps(BIGQUERY)],
    "full text": [V4_GRANT],
    "SGML": [SGML_GRANT],
    "own table": [
        f"{','.join(COLUMNS)},CPC codes\n"
        f'US6140234,9871244,1998-06-18,31 Oct 2000,Box,Holds things.,"Acme, Inc.; Jane Doe",2,2,'
        '"H04L 9/0844, G06F 7/725"'
    ],
}


def files(folder, *contents):
    return [write(folder / f"{number}.txt", text) for number, text in enumerate(contents)]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_same_facts_give_the_same_row(ingest, tmp_path, layout):
    result = ingest(*files(tmp_path, *LAYOUTS[layout]))
    assert picked(result.patents, *COLUMNS) == [BOX]
    assert picked(result.patents, "patent_type") == ["utility"]
    assert picked(result.patents, "cpc") == [None if layout in ("full text", "SGML") else CPC]


@pytest.mark.parametrize("wrapped", [False, True])
def test_bigquery_parquet(ingest, tmp_path, wrapped):
    def exported(name, value):
        if isinstance(value, list) and wrapped:
            return {"list": [{"element": item} for item in value]}
        return int(value) if name.endswith("_date") else value

    row = {name: exported(name, value) for name, value in BIGQUERY.items()}
    pq.write_table(pa.Table.from_pylist([row]), tmp_path / "000000000000")
    assert picked(ingest(tmp_path / "000000000000").patents, *COLUMNS, "cpc") == [(*BOX, CPC)]


def test_bigquery_rows_that_are_no_us_grant(ingest, tmp_path):
    others = [
        ("US-6140234-B1", "20001226"),
        ("US-6140234-C1", "20050104"),
        ("US-7000000-B1", 0),
        ("US-2014229180-A1", 0),
        ("DE-69611147-T2", "20010621"),
    ]
    rows = [BIGQUERY | {"publication_number": number, "grant_date": day} for number, day in others]
    result = ingest(write(tmp_path / "a.json", *map(json.dumps, [BIGQUERY, *rows])))
    assert picked(result.patents, *COLUMNS) == [BOX]
    assert picked(result.publications, "publication_id", "title") == [("20140229180", "Box")]
    assert result.sources["BigQuery publications"]["filtered"] == {
        "not a US document": 1,
        "certificate on an earlier patent": 2,
        "not granted": 1,
    }


def test_patentsview_inventors_government_interests_and_pre_grant_tables(ingest, tmp_path):
    tables = [
        "patent_id,patent_date,withdrawn\n7650331,2010-01-19,0\n7650332,2010-01-19,1",
        "patent_id,inventor_sequence,disambig_inventor_name_first,disambig_inventor_name_last\n"
        "7650331,0,Jane,Doe",
        "patent_id,gi_statement\n7650331,Funded by the NSF.",
        "pgpub_id,patent_id,application_id,current_pgpub_id_flag\n"
        "20050000001,7650331,10871244,TRUE\n20040000001,7650331,10871244,FALSE\n"
        "20050000002,,10871245,TRUE",
        "pgpub_id,application_id,filing_date,published_date,application_title\n"
        "20050000001,10871244,2004-06-18,2005-01-06,Box",
        "pgpub_id,application_abstract\n20050000001,Holds things.",
        "pgpub_id,claim_sequence,claim_text\n20050000001,1,1-20. (canceled)\n20050000001,2,21. A",
    ]
    result = ingest(*files(tmp_path, *tables))
    assert picked(result.patents, "publication_id", "inventors", "government_interest") == [
        ("20050000001", ["Jane Doe"], "Funded by the NSF.")
    ]
    assert picked(result.publications, "application_id", "title", "abstract", "claim_count") == [
        ("10871244", "Box", "Holds things.", 1)
    ]


def test_an_own_table_may_repeat_a_patent_for_each_class(ingest, tmp_path):
    rows = [f"7650331,2010-01-19,{code}" for code in CPC]
    result = ingest(write(tmp_path / "a.csv", "patent,granted,cpc", *rows, "16/123456,,"))
    assert picked(result.patents, "cpc") == [CPC]
    assert result.sources["Own patents"]["filtered"] == {"not granted": 1}


def test_own_licences(ingest, tmp_path):
    lines = [
        "Patent No.;Date;Licensee",
        "US 7,650,331 B1;2015-03-04;Acme",
        "7650331;4 Mar 2015;ACME",
        '"8,000,001, 8,000,002; EP1234567";2016-01-05;NASA',
        "16/123,456;2019-01-02;",
        "EP1234567;2019-01-02;Acme",
        "8000003;;Acme",
    ]
    result = ingest(write(tmp_path / "a.csv", *lines))
    rows = picked(result.conveyances, "recorded_on", "patent_id", "application_id")
    assert sorted(rows) == [
        (date(2015, 3, 4), "7650331", None),
        (date(2016, 1, 5), "8000001", None),
        (date(2016, 1, 5), "8000002", None),
        (date(2019, 1, 2), None, "16123456"),
    ]
    assert set(picked(result.conveyances, "kind")) == {"commercial_license"}
    assert all("LICENSE" in text for text in picked(result.conveyances, "convey_text"))
    assert picked(result.rejects, "reason") == ["no licence date"]


def test_a_portfolio_with_a_column_of_licence_dates_gives_both_tables(ingest, tmp_path):
    lines = [
        "Patent,Grant date,Licence date",
        "7650331,2010-01-19,2015-03-04",
        "8000001,2011-08-16,",
    ]
    result = ingest(write(tmp_path / "a.csv", *lines))
    assert picked(result.patents, "patent_id") == ["7650331", "8000001"]
    assert picked(result.conveyances, "patent_id") == ["7650331"]
    assert result.rejects == []


def test_a_date_merged_across_the_patents_of_a_deal(ingest, tmp_path):
    book = openpyxl.Workbook()
    for row in [[], [None, "Patent", "Date"], [None, 7650331, date(2015, 3, 4)], [None, 8000001]]:
        book.active.append(row)
    book.active.merge_cells("C3:C4")
    book.save(tmp_path / "deals.xlsx")
    rows = picked(ingest(tmp_path / "deals.xlsx").conveyances, "patent_id", "recorded_on")
    assert sorted(rows) == [("7650331", date(2015, 3, 4)), ("8000001", date(2015, 3, 4))]

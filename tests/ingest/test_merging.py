"""What the tables hold when several files speak of the same patent or record."""

import itertools
import shutil
from dataclasses import replace
from datetime import date

import pytest

from patent_spark.ingestion import matching, sharding, staged_rows, staging
from patent_spark.ingestion.formats import streams
from patent_spark.platform.workspace import Workspace
from patent_spark.settings.sections import SimulateSettings
from patent_spark.simulation.corpus import write_corpus
from tests.ingest.helpers import assignment_xml, ingest_without_spark, picked, write, xml_record

PATENT = ("patent_id,patent_date,patent_title", "7650331,2010-01-19,Box")
RECORDS = "rf_id,convey_text,record_dt,last_update_dt,purge_in"
ASSIGNORS = "rf_id,or_name,exec_dt"
PROPERTIES = "rf_id,appno_doc_num,pgpub_doc_num,grant_doc_num"


def in_every_order(tmp_path, paths):
    for number, order in enumerate(itertools.permutations(paths)):
        workspace = Workspace(tmp_path / f"workspace{number}")
        yield [ingest_without_spark(workspace, path) for path in order][-1]


def test_any_order_and_a_poorer_source_never_blanks_a_richer(tmp_path):
    paths = [
        write(tmp_path / "a.tsv", *PATENT),
        write(tmp_path / "b.tsv", "patent_id,patent_abstract", "7650331,Holds.", "8000000,Waits."),
        write(
            tmp_path / "c.csv", "patent,granted,title,abstract,owner", "7650331,20100119,BOX,,Acme"
        ),
    ]
    for result in in_every_order(tmp_path, paths):
        rows = picked(result.patents, "patent_id", "title", "abstract", "assignees", "cpc")
        assert rows == [("7650331", "Box", "Holds.", ["Acme"], None)]
        assert {"abstracts", "assignees"} <= set(result.holds) and "CPC" in result.lacks


def test_no_citation_row_means_none_only_for_patents_that_patentsview_has(ingest, tmp_path):
    own = write(tmp_path / "own.csv", "patent,granted", "9000000,2015-04-07")
    first = ingest(write(tmp_path / "a.tsv", *PATENT, "7650332,2010-01-19,Lid"), own)
    assert picked(first.patents, "citation_count") == [None, None, None]
    second = ingest(write(tmp_path / "b.tsv", "patent_id,citation_patent_id", "7650331,911753"))
    assert picked(second.patents, "citation_count") == [1, 0, None]


def test_shards_add_up_and_a_new_release_replaces(ingest, tmp_path):
    def classes(path, *codes):
        rows = (f"7650331,{code}" for code in codes)
        return picked(ingest(write(tmp_path / path, "patent_id,cpc_group", *rows)).patents, "cpc")

    ingest(write(tmp_path / "a.tsv", *PATENT))
    assert classes("2025/cpc-0.tsv", "A01B1/00") == [["A01B1/00"]]
    assert classes("2025/cpc-1.tsv", "B01B1/00", "A01B1/00") == [["A01B1/00", "B01B1/00"]]
    assert classes("2026/cpc-1.tsv", "C01B1/00") == [["A01B1/00", "C01B1/00"]]


def test_the_latest_update_wins_and_a_purge_removes_in_any_order(tmp_path):
    paths = [
        assignment_xml(tmp_path / "a.xml", xml_record(1, 11, 12), xml_record(2, 21)),
        assignment_xml(tmp_path / "b.xml", xml_record(1, 13, text="MERGER", updated="20210101")),
        assignment_xml(tmp_path / "c.xml", xml_record(2, 21, purge="Y"), xml_record(1, 11, 12)),
    ]
    for result in in_every_order(tmp_path, paths):
        assert picked(result.conveyances, "record_id", "patent_id", "kind") == [
            ("500/1", "13", "merger")
        ]


@pytest.mark.parametrize(("updated", "patent"), [("2020-01-01", "11"), ("2022-01-01", "12")])
def test_the_dataset_and_the_xml_hold_the_same_record_once(tmp_path, updated, patent):
    paths = [
        assignment_xml(tmp_path / "a.xml", xml_record(1, 11, updated="20210101")),
        write(tmp_path / "b.csv", RECORDS, f"5000001,LICENSE,2020-01-01,{updated},"),
        write(tmp_path / "c.csv", PROPERTIES, "5000001,,,12"),
    ]
    for result in in_every_order(tmp_path, paths):
        assert picked(result.conveyances, "record_id", "patent_id") == [("500/1", patent)]


def test_one_row_a_property_at_the_earliest_execution_date(ingest, tmp_path):
    patents = [str(7_000_000 + n) for n in range(400)]
    repeats = ["1,,,7000000", "1,10000001,,", "1,10000001,,07000001"]
    signed = ["1,A,2015-02-03", "1,B,2015-02-01", "1,C,1900-01-01"]
    result = ingest(
        write(tmp_path / "a.csv", RECORDS, "1,LICENSE,2015-03-01,,"),
        write(tmp_path / "b.csv", ASSIGNORS, *signed),
        write(tmp_path / "c.csv", "rf_id,ee_name", "1,X", "1,Y"),
        write(tmp_path / "d.csv", PROPERTIES, *(f"1,,,{p}" for p in patents), *repeats),
    )
    assert sorted(picked(result.conveyances, "patent_id")) == patents
    for row in picked(result.conveyances, "executed_on", "assignors", "assignees"):
        assert row == (date(2015, 2, 1), ["A", "B", "C"], ["X", "Y"])


def test_the_admin_table_supplies_a_missing_patent_number(ingest, tmp_path):
    admin = "rf_id,appno_doc_num,grant_doc_num,admin_appl_id_for_grant,admin_pat_no_for_appno,error"
    result = ingest(
        write(tmp_path / "a.csv", RECORDS, "1,LICENSE,2015-03-01,,"),
        write(tmp_path / "b.csv", PROPERTIES, "1,10871244,,", "1,10871245,,"),
        write(tmp_path / "c.csv", admin, "1,10871244,,,7650331,none", "1,10871245,,,,none"),
    )
    rows = picked(result.conveyances, "patent_id", "application_id")
    assert rows == [("7650331", "10871244"), (None, "10871245")]
    assert "execution dates (assignor.csv)" in result.lacks


def test_odd_dates_are_counted_and_explained(ingest, tmp_path):
    signed = ["1,A,", "2,A,1900-01-01", "3,A,2016-01-01", "4,A,00000000", "5,A,20121000"]
    filed = ["application_id,patent_id,filing_date", "1,7650331,1074-08-14", "1,7650332,2011-01-01"]
    result = ingest(
        write(tmp_path / "a.csv", RECORDS, *(f"{n},LICENSE,2015-03-01,," for n in range(1, 6))),
        write(tmp_path / "b.csv", ASSIGNORS, *signed),
        write(tmp_path / "c.csv", PROPERTIES, *(f"{n},,,7650331" for n in range(1, 6))),
        write(tmp_path / "d.csv", *PATENT, "7650332,2010-01-19,Lid"),
        write(tmp_path / "e.csv", *filed),
    )
    assert picked(result.conveyances, "executed_on") == [date(2015, 3, 1)] * 5
    assert picked(result.conveyances, "date_note")[1:3] == [
        "no execution date",
        "executed after it was recorded",
    ]
    assert picked(result.patents, "filing_date") == [None, None]
    assert "after the grant" in result.patents[1]["date_note"]
    blanked = {name: source["blanked"] for name, source in result.sources.items()}
    assert blanked["Assignment dataset assignors"] == {"impossible execution date": 3}
    assert blanked["PatentsView applications"] == {"impossible filing date": 1}


def test_a_copy_of_a_file_is_not_read_again(ingest, tmp_path):
    path = write(tmp_path / "a.tsv", *PATENT)
    ingest(path)
    result = ingest(path, shutil.copy(path, tmp_path / "copy.tsv"))
    assert (result.intake.unchanged, result.intake.readings, result.files) == (2, [], 1)


def test_an_edited_file_is_merged_unless_it_is_to_replace(ingest, tmp_path):
    path = tmp_path / "licences.csv"
    ingest(write(path, "patent,date", "7650331,2015-03-04"))
    merged = ingest(write(path, "patent,date", "7650331,2016-03-04", ""))
    assert (len(merged.conveyances), merged.intake.revised) == (2, [str(path)])
    assert picked(ingest(path, replace=True).conveyances, "recorded_on") == [date(2016, 3, 4)]


def test_a_restored_sheet_takes_its_edits_back(ingest, tmp_path):
    path = tmp_path / "licences.csv"
    for dates in (["2015-03-04"], ["2016-03-04", "2017-03-04"], ["2015-03-04"]):
        found = ingest(write(path, "patent,date", *(f"7650331,{day}" for day in dates)))
    assert picked(found.conveyances, "recorded_on") == [date(2015, 3, 4)]
    assert found.intake.undone == [str(path)]
    assert ingest(path).intake.unchanged == 1


def test_a_feed_that_repeats_a_day_wins_again_and_loses_no_other_day(ingest, tmp_path):
    path, header = tmp_path / "g_patent.tsv", "patent_id,patent_type,patent_date,patent_title"
    monday = ["7650331,utility,2010-01-19,Box"]
    tuesday = ["7650331,utility,2010-01-19,Crate", "7650332,utility,2010-01-19,Lid"]
    for rows in (monday, tuesday, monday):
        found = ingest(write(path, header, *rows))
    assert picked(found.patents, "title") == ["Box", "Lid"]


def test_files_that_swap_their_contents_come_to_rest(ingest, tmp_path):
    for titles in (("Box", "Crate"), ("Crate", "Box")):
        for name, title in zip("ab", titles, strict=True):
            write(tmp_path / "in" / f"{name}.csv", PATENT[0], f"7650331,2010-01-19,{title}")
        ingest(tmp_path / "in")
    assert ingest(tmp_path / "in").intake.unchanged == 2


def test_a_mended_source_reads_its_files_again_in_their_old_order(ingest, tmp_path, monkeypatch):
    old = write(tmp_path / "old.csv", *PATENT)
    ingest(old)
    ingest(write(tmp_path / "new.csv", PATENT[0], "7650331,2010-01-19,Crate"))
    mended = [replace(each, version=each.version + 1) for each in matching.all_sources()]
    monkeypatch.setattr(matching, "all_sources", lambda: mended)
    found = ingest(old)
    assert len(found.intake.readings) == 1 and picked(found.patents, "title") == ["Crate"]
    assert ingest(old).intake.unchanged == 1


def test_a_file_is_read_again_when_its_date_order_is_corrected(ingest, tmp_path):
    path = write(tmp_path / "licences.csv", "patent,date", "7650331,01/02/2024")
    ingest(path, date_order="month_first")
    for settings in ({"date_order": "day_first"}, {}):
        assert picked(ingest(path, **settings).conveyances, "recorded_on") == [date(2024, 2, 1)]


def test_the_tables_depend_neither_on_the_layout_nor_on_how_the_work_is_divided(
    ingest, tmp_path, monkeypatch
):
    for layout in ("patentsview", "bigquery"):
        (tmp_path / layout).mkdir()
        write_corpus(tmp_path / layout, SimulateSettings(patents=600, layout=layout))
    whole = ingest(tmp_path / "patentsview")
    assert len(whole.patents) == 600 and all(picked(whole.patents, "simulated"))

    monkeypatch.setattr(streams, "BLOCK_BYTES", 100_000)
    monkeypatch.setattr(sharding, "WINDOW_BYTES", 20_000)
    monkeypatch.setattr(staging, "RUN_BYTES", 50_000)
    monkeypatch.setattr(staging, "MIN_GROUP_ROWS", 37)
    monkeypatch.setattr(staged_rows, "RANGE_BYTES", 60_000)
    for layout in ("patentsview", "bigquery"):
        divided = ingest_without_spark(Workspace(tmp_path / f"w-{layout}"), tmp_path / layout)
        # Of the simulated layouts, only BigQuery's has the text of the claims.
        assert [row | {"independent_claim_count": None} for row in divided.patents] == whole.patents
        assert divided.conveyances == whole.conveyances

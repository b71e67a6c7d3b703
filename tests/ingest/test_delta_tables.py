"""The `ingest` command itself, with Spark and Delta."""

import shutil
import subprocess
import sys

import pytest

from jobs.cli import main
from patent_spark.errors import UserError
from patent_spark.ingestion import refresh_kinds
from patent_spark.ingestion.overrides import override
from patent_spark.platform.workspace import Workspace
from tests.ingest.helpers import (
    assembled,
    assignment_xml,
    ingest_without_spark,
    picked,
    run_ingest,
    stored,
    write,
    xml_record,
)

pytestmark = pytest.mark.usefixtures("spark")
TABLES = ("patents", "conveyances", "rejects")
HEADER = "patent_id,patent_date,patent_title"


@pytest.fixture(scope="module")
def first_day(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("first_day")
    patents = [f"{n},2010-01-19,Box" for n in range(1, 41)]
    write(folder / "files/g_patent.tsv", HEADER, *patents, "n/a,,Box")
    assignment_xml(folder / "files/a.xml", *(xml_record(n, n, n + 1) for n in range(1, 41)))
    run_ingest(Workspace(folder / "workspace"), folder / "files")
    return folder


@pytest.fixture
def workspace(first_day, tmp_path):
    return Workspace(shutil.copytree(first_day / "workspace", tmp_path / "workspace"))


def versions(workspace):
    return [workspace.table(name).last_commit().version for name in TABLES]


def assert_tables_follow_from_the_facts(workspace):
    expected = assembled(workspace)
    for name in TABLES:
        assert sorted(stored(workspace, name), key=str) == sorted(expected[name], key=str)


def test_the_first_ingest_makes_one_commit_a_table(workspace):
    assert [workspace.table(name).row_count() for name in TABLES] == [40, 80, 1]
    assert versions(workspace) == [0, 0, 0]
    assert_tables_follow_from_the_facts(workspace)


def test_a_rerun_and_the_summary_need_no_spark(workspace, first_day):
    script = f"""
import sys
from patent_spark.platform.workspace import Workspace
from patent_spark.ingestion.summary import holdings
workspace = Workspace({str(workspace.root)!r})
assert holdings(workspace)["files"] == 2
assert not {{"pyarrow", "pandas", "pyspark"}} & set(sys.modules)
from jobs.cli import main
from patent_spark.ingestion import refresh_kinds
assert main(["ingest", {str(first_day / "files")!r}, "--workspace", str(workspace.root)]) == 0
refresh_kinds(workspace)
assert "pyspark" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
    assert versions(workspace) == [0, 0, 0]


def test_daily_files_add_update_and_purge_without_touching_the_rest(workspace, tmp_path):
    files_before = set(workspace.table("conveyances").open().file_uris())
    run_ingest(workspace, assignment_xml(tmp_path / "new.xml", xml_record(41, 7)))
    assert files_before < set(workspace.table("conveyances").open().file_uris())

    changes = xml_record(1, 9, updated="20210101"), xml_record(2, 2, purge="Y")
    run_ingest(workspace, assignment_xml(tmp_path / "changes.xml", *changes))
    rows = picked(stored(workspace, "conveyances"), "record_id", "patent_id")
    assert (len(rows), rows[0], rows[1][0], rows[-1]) == (
        78,
        ("500/1", "9"),
        "500/3",
        ("500/41", "7"),
    )
    assert versions(workspace) == [0, 2, 0]
    assert_tables_follow_from_the_facts(workspace)
    protocol = workspace.table("conveyances").open().protocol()
    assert protocol.min_reader_version == 1


def test_an_abstract_waits_for_its_patent_and_a_killed_ingest_is_finished(workspace, tmp_path):
    abstract = write(tmp_path / "a.tsv", "patent_id,patent_abstract", "50,Waits.")
    for _ in range(2):
        run_ingest(workspace, abstract)
        assert (workspace.table("patents").row_count(), versions(workspace)) == (40, [1, 0, 0])

    patent = write(tmp_path / "b.tsv", HEADER, "50,2010-01-19,Lid")
    ingest_without_spark(workspace, patent)  # as if killed once the ledger was saved
    leftover = write(workspace.root / "facts/000004/half.parquet", "PAR1")  # or while reading
    run_ingest(workspace, patent, write(tmp_path / "c.tsv", "patent_id,patent_abstract", "1,New."))
    abstracts = picked(stored(workspace, "patents"), "abstract")
    assert (abstracts[0], abstracts[-1], len(abstracts)) == ("New.", "Waits.", 41)
    assert not leftover.exists()


def test_an_override_reaches_the_stored_kinds(workspace, capsys):
    override(workspace, ["License"], "other")
    for _ in range(2):
        refresh_kinds(workspace)
        assert versions(workspace) == [0, 1, 0]
    assert set(picked(stored(workspace, "conveyances"), "kind")) == {"other"}
    assert main(["kinds", "--find", "licen", "--workspace", str(workspace.root)]) == 0
    assert "other: rows 80, texts 1" in capsys.readouterr().out


def test_executors_report_a_bad_file(workspace, tmp_path):
    good = write(tmp_path / "good.tsv", HEADER, "60,2010-01-19,Lid")
    with pytest.raises(UserError, match=r"cut\.tsv: .*cut off"):
        run_ingest(workspace, good, write(tmp_path / "cut.tsv", HEADER, '61,2010-01-19,"Li'))
    assert versions(workspace) == [0, 0, 0]
    assert len(ingest_without_spark(workspace, good).patents) == 41


def test_tables_whose_facts_are_gone_are_not_overwritten(workspace, first_day):
    shutil.rmtree(workspace.root / "facts")
    with pytest.raises(UserError, match="Restore that folder"):
        run_ingest(workspace, first_day / "files/a.xml")

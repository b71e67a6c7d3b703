"""What ingest writes, taken through the stages that read it."""

import openpyxl
import pytest
from mlflow import MlflowClient

from jobs.cli import main
from patent_spark.answers import Answers
from patent_spark.answers.selection import Selection
from patent_spark.platform.workspace import Workspace
from patent_spark.settings.sections import SimulateSettings
from patent_spark.simulation.corpus import write_corpus
from tests.ingest.helpers import ingest_without_spark, picked
from tests.support import command

pytestmark = pytest.mark.usefixtures("spark")


@pytest.fixture(scope="module")
def corpora(tmp_path_factory):
    folders = {name: tmp_path_factory.mktemp(name) for name in ("patentsview", "bigquery")}
    for layout, folder in folders.items():
        write_corpus(folder, SimulateSettings(patents=2_000, license_rate=0.15, layout=layout))
    return folders


def survival(workspace):
    return workspace.table("survival").query("SELECT * FROM t ORDER BY patent_id").to_pylist()


def test_both_layouts_give_identical_labels(corpora, tmp_path):
    tables, counts = [], []
    for layout, corpus in corpora.items():
        workspace = Workspace(tmp_path / layout)
        assert command("ingest", corpus, workspace=workspace) == 0
        assert command("label", workspace=workspace) == 0
        tables.append(survival(workspace))
        counts.append(workspace.table("survival").last_commit().stamp["facts"]["splits"])
    assert tables[0] == tables[1] and counts[0] == counts[1]
    assert len(tables[0]) == sum(split["patents"] for split in counts[0].values()) > 1_900
    assert sum(picked(tables[0], "event")) == sum(s["events"] for s in counts[0].values()) > 100


def test_rows_that_a_deletion_vector_hides_are_gone_for_every_reader(
    spark, corpora, workspace, tmp_path
):
    assert command("ingest", corpora["patentsview"], workspace=workspace) == 0
    table = workspace.table("patents")
    enabled = "SET TBLPROPERTIES (delta.enableDeletionVectors=true)"
    spark.sql(f"ALTER TABLE delta.`{table.path}` {enabled}")
    revised = tmp_path / "revised.tsv"
    revised.write_text("patent_id,patent_abstract\n6700001,Revised.\n")

    assert command("ingest", revised, workspace=workspace) == 0
    assert list(table.path.glob("**/deletion_vector*"))
    assert command("label", workspace=workspace) == 0
    assert command("maintain", workspace=workspace, maintain__keep_hours=0) == 0

    labelled = workspace.table("survival").last_commit().stamp["facts"]["patents"]
    streamed = sum(map(len, table.stream("SELECT key FROM t")))
    assert labelled == streamed == table.row_count() == 2_000
    found = table.query("SELECT abstract FROM t WHERE key = 6700001")
    assert found["abstract"].to_pylist() == ["Revised."]


def test_own_licences_that_name_no_party_train_a_model_and_score(corpora, workspace, tmp_path):
    recorded = ingest_without_spark(Workspace(tmp_path / "all"), corpora["patentsview"]).conveyances
    deals = [row for row in recorded if row["kind"] == "commercial_license" and row["patent_id"]]
    book = openpyxl.Workbook()
    for row in [["Our licences"], [], ["Patent No.", "Licence date"]]:
        book.active.append(row)
    for deal in deals:
        book.active.append([f"US {int(deal['patent_id']):,}", deal["executed_on"]])
    book.save(tmp_path / "licences.xlsx")

    patents = corpora["patentsview"] / "patentsview"
    unowned = [path for path in patents.iterdir() if "assignee" not in path.name]
    files = [*map(str, unowned), str(tmp_path / "licences.xlsx")]
    options = ["--workspace", str(workspace.root), "--set", "train.models=cox"]
    assert main(["run", *files, *options]) == 0

    licensed = {row["patent_id"] for row in survival(workspace) if row["event"]}
    assert len(licensed) > 100 and licensed <= set(picked(deals, "patent_id"))
    registry = MlflowClient(workspace.tracking_uri, workspace.tracking_uri)
    champion = registry.get_model_version_by_alias("patent-spark-commercial_license", "champion")
    assert int(champion.version) == 1
    answers = Answers(workspace).patents
    (best,) = answers.explained(answers.first(Selection(), 1))
    assert best["p_3y"] > 0 and best["comparables"] and not best["candidates"]

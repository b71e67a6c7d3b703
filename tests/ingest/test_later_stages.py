"""What ingest writes, taken through the stages that read it."""

import openpyxl
import pytest
from mlflow import MlflowClient

from patent_spark.answers import Answers
from patent_spark.answers.selection import Selection
from patent_spark.platform.workspace import Workspace
from patent_spark.settings.sections import SimulateSettings
from patent_spark.simulation.corpus import write_corpus
from tests.ingest.helpers import ingest_without_spark, picked, write
from tests.support import command, rows_by

pytestmark = pytest.mark.usefixtures("spark")


@pytest.fixture(scope="module")
def corpora(tmp_path_factory):
    folders = {name: tmp_path_factory.mktemp(name) for name in ("patentsview", "bigquery")}
    for layout, folder in folders.items():
        write_corpus(folder, SimulateSettings(patents=2_000, license_rate=0.15, layout=layout))
    return folders


def survival(workspace):
    return workspace.table("survival").query("SELECT * FROM t ORDER BY patent_id").to_pylist()


def test_both_layouts_give_what_the_labels_are_made_of(corpora, tmp_path):
    of_patents = ("patent_id", "application_id", "filing_date", "grant_date", "assignees")
    of_records = ("record_id", "kind", "executed_on", "recorded_on", "assignors", "assignees")
    first, second = (
        (
            picked(found.patents, *of_patents, "earliest_filing_date", "term_extension_days"),
            sorted(picked(found.conveyances, *of_records, "application_id", "patent_id"), key=str),
            found.fee_events,
        )
        for found in (ingest_without_spark(Workspace(tmp_path / n), c) for n, c in corpora.items())
    )
    assert first == second and min(map(len, first)) >= 2_000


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
    assert command("maintain", workspace=workspace, maintain__keep_hours=0) == 0

    read = workspace.read("patents", table.current()).count()
    streamed = sum(map(len, table.stream("SELECT key FROM t")))
    assert read == streamed == table.row_count() == 2_000
    found = table.query("SELECT abstract FROM t WHERE key = 6700001")
    assert found["abstract"].to_pylist() == ["Revised."]


def test_own_licences_that_name_no_party_train_a_model_of_the_own_patents(
    corpora, workspace, tmp_path
):
    recorded = ingest_without_spark(Workspace(tmp_path / "all"), corpora["patentsview"]).conveyances
    deals = [row for row in recorded if row["kind"] == "commercial_license" and row["patent_id"]]
    book = openpyxl.Workbook()
    for row in [["Our licences"], [], ["Patent No.", "Licence date"]]:
        book.active.append(row)
    for deal in deals:
        book.active.append([f"US {int(deal['patent_id']):,}", deal["executed_on"]])
    book.save(tmp_path / "licences.xlsx")
    ours = {str(number) for number in range(6_700_000, 6_702_000) if number % 4}
    write(tmp_path / "ours.csv", "Patent No.,Status", *(f"{number},Granted" for number in ours))

    patents = corpora["patentsview"] / "patentsview"
    unowned = [path for path in patents.iterdir() if "assignee" not in path.name]
    files = [*unowned, tmp_path / "licences.xlsx", tmp_path / "ours.csv"]
    options = {"train__models": "cox", "label__own_patents_only": True}
    assert command("run", *files, workspace=workspace, **options) == 0

    licensed = {row["patent_id"] for row in survival(workspace) if row["event"]}
    assert len(licensed) > 100 and licensed <= ours & set(picked(deals, "patent_id"))
    assert rows_by(workspace, "scores").keys() < ours
    assert set(picked(rows_by(workspace, "comparables").values(), "comparable_id")) - ours
    registry = MlflowClient(workspace.tracking_uri, workspace.tracking_uri)
    champion = registry.get_model_version_by_alias("patent-spark-commercial_license", "champion")
    assert int(champion.version) == 1
    answers = Answers(workspace).patents
    (best,) = answers.explained(answers.first(Selection(), 1))
    assert best["p_3y"] > 0 and best["comparables"] and not best["candidates"]

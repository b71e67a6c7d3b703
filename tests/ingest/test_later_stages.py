"""What ingest writes, taken through the stages that read it."""

import openpyxl
import pytest
from mlflow import MlflowClient

from jobs.cli import main
from patent_spark.platform.workspace import Workspace
from patent_spark.settings.sections import SimulateSettings
from patent_spark.simulation.corpus import write_corpus
from tests.ingest.helpers import ingest_without_spark, picked

pytestmark = pytest.mark.usefixtures("spark")


@pytest.fixture(scope="module")
def corpora(tmp_path_factory):
    folders = {name: tmp_path_factory.mktemp(name) for name in ("patentsview", "bigquery")}
    for layout, folder in folders.items():
        write_corpus(folder, SimulateSettings(patents=2_000, license_rate=0.15, layout=layout))
    return folders


def survival(workspace):
    return workspace.table("survival").query("SELECT * FROM t ORDER BY patent_id").to_pylist()


def test_both_layouts_give_identical_survival_tables(corpora, tmp_path):
    tables = []
    for layout, folder in corpora.items():
        options = ["--workspace", str(tmp_path / layout)]
        assert main(["ingest", str(folder), *options]) == 0
        assert main(["label", *options]) == 0
        tables.append(survival(Workspace(tmp_path / layout)))
    assert tables[0] == tables[1]
    assert len(tables[0]) > 1_900 and sum(picked(tables[0], "event")) > 100


def test_a_spreadsheet_of_own_licences_trains_and_registers_a_model(corpora, workspace, tmp_path):
    recorded = ingest_without_spark(Workspace(tmp_path / "all"), corpora["patentsview"]).conveyances
    deals = [row for row in recorded if row["kind"] == "commercial_license" and row["patent_id"]]
    book = openpyxl.Workbook()
    for row in [["Our licences"], [], ["Patent No.", "Licence date", "Licensee"]]:
        book.active.append(row)
    for deal in deals:
        book.active.append([f"US {int(deal['patent_id']):,}", deal["executed_on"], "Acme"])
    book.save(tmp_path / "licences.xlsx")

    files = [str(corpora["patentsview"] / "patentsview"), str(tmp_path / "licences.xlsx")]
    options = ["--workspace", str(workspace.root), "--set", "train.models=cox"]
    assert main(["run", *files, *options]) == 0

    licensed = {row["patent_id"] for row in survival(workspace) if row["event"]}
    assert len(licensed) > 100 and licensed <= set(picked(deals, "patent_id"))
    registry = MlflowClient(workspace.tracking_uri, workspace.tracking_uri)
    champion = registry.get_model_version_by_alias("patent-spark-commercial_license", "champion")
    assert int(champion.version) == 1

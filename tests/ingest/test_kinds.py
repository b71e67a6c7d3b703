import pytest

from jobs.cli import main
from patent_spark.records.kinds import conveyance_kind, is_federal_agency
from tests.ingest import labelled_texts
from tests.ingest.helpers import assembled, assignment_xml, picked, xml_record


@pytest.mark.parametrize(
    ("text", "assignee", "kind"),
    [
        ("CONFIRMATORY LICENSE", "", "government_license"),
        ("GOVERNMENT INTEREST AGREEMENT", "", "government_license"),
        ("LICENSE", "ENERGY, UNITED STATES DEPARTMENT OF", "government_license"),
        ("LICENSE", "ACME, INC.", "commercial_license"),
        ("EXCLUSIVE LICENCE AGREEMENT", "ACME, INC.", "commercial_license"),
        ("NON-EXCLUSIVE SUBLICENSE", "ACME, INC.", "commercial_license"),
        ("TERMINATION OF LICENSE AGREEMENT", "", "license_termination"),
        ("SECURITY INTEREST IN PATENTS AND LICENSES", "", "security_interest"),
        ("CONFIRMATORY ASSIGNMENT", "", "assignment"),
        ("CHANGE OF NAME OF LICENSEE", "", "name_change"),
        ("ASSIGNMENT OF ASSIGNOR'S INTEREST", "U.S. DEPARTMENT OF ENERGY", "assignment"),
        ("CORRECTIVE ASSIGNMENT. ASSIGNOR CONFIRMS THE LICENSE", "", "correction"),
        ("", "", "other"),
    ],
)
def test_kinds(text, assignee, kind):
    assert conveyance_kind(text, [assignee]) == kind


@pytest.mark.parametrize(
    ("name", "federal"),
    [
        ("THE UNITED STATES OF AMERICA AS REPRESENTED BY THE SECRETARY OF THE NAVY", True),
        ("NATIONAL INSTITUTES OF HEALTH (NIH), U.S. DEPT. OF HEALTH AND HUMAN SERVICES", True),
        ("NAVY, SECRETARY OF THE", True),
        ("National Science Foundation", True),
        ("NASA", True),
        ("UNITED STATES STEEL CORPORATION", False),
        ("ACME GOVERNMENT SYSTEMS, INC., UNITED STATES", False),
        ("GOVERNMENT OF CANADA", False),
        ("SECRETARY OF STATE FOR DEFENCE", False),
        ("DOE, JANE", False),
    ],
)
def test_federal_agencies(name, federal):
    assert is_federal_agency(name) == federal


def test_precision_and_recall_on_the_composed_texts():
    results = labelled_texts.measure(labelled_texts.composed())
    assert {kind for kind, (_, p, r) in results.items() if min(p, r) < 0.8} == set()
    assert results["commercial_license"][1] > 0.95


def test_agreement_on_the_real_texts(real_data):
    labels = labelled_texts.real(real_data / "conveyance_texts.csv")
    assert len(labels) == 159
    assert sum(conveyance_kind(text) != kind for text, kind in labels.items()) <= 1


def test_an_override_holds_for_every_spelling_until_it_is_undone(
    ingest, workspace, tmp_path, capsys
):
    record = xml_record(1, 7650331, text="ROYALTY AGREEMENT (SEE DOCUMENT FOR DETAILS).")
    assert picked(ingest(assignment_xml(tmp_path / "a.xml", record)).conveyances, "kind") == [
        "other"
    ]
    command = ["kinds", "Royalty agreement", "--workspace", str(workspace.root), "--assign"]

    assert main([*command, "commercial_license"]) == 0
    assert "commercial_license (your override): Royalty agreement" in capsys.readouterr().out
    assert picked(assembled(workspace)["conveyances"], "kind") == ["commercial_license"]
    assert main([*command, "auto"]) == 0
    assert picked(assembled(workspace)["conveyances"], "kind") == ["other"]
    assert main([*command, "licence"]) == 1
    assert "Give one of: commercial_license" in capsys.readouterr().err

"""The files that tell a patent's status, and an office's own agreements and groups."""

import zipfile

import pytest

from patent_spark.errors import UserError
from tests.ingest.helpers import assignment_xml, picked, write, xml_record
from tests.support import day

PATENT = (
    "patent_id,patent_type,patent_date,patent_title,num_claims",
    "9000001,utility,2015-04-07,A,1",
)
FEES = (
    "0000009000001 13000001 Y 20120105 20150407 20181001 M2551",
    "000000RE45001          N          20140708 20180806 EXP. ",
)


@pytest.fixture
def patent(tmp_path):
    return write(tmp_path / "g_patent.csv", *PATENT)


def test_each_release_of_the_fee_file_adds_only_its_new_events(ingest, tmp_path):
    with zipfile.ZipFile(tmp_path / "MaintFeeEvents.zip", "w") as archive:
        archive.writestr("MaintFeeEvents_20181002.txt", "\r\n".join(FEES) + "\r\n")
        archive.writestr("MaintFeeEventsDesc_20181002.txt", "EXP.  Patent Expired\n")
    ingest(tmp_path / "MaintFeeEvents.zip")
    later = FEES[0].replace("20181001 M2551", "20221001 M2552")
    events = ingest(write(tmp_path / "MaintFeeEvents_20221004.txt", *FEES, later)).fee_events
    assert picked(events, "patent_id", "entered_on", "code", "entity_size") == [
        ("9000001", day("2018-10-01"), "M2551", "small"),
        ("9000001", day("2022-10-01"), "M2552", "small"),
        ("RE45001", day("2018-08-06"), "EXP.", "large"),
    ]


def test_a_weekly_download_replaces_the_last_one_unless_it_is_shorter(ingest, tmp_path):
    path = tmp_path / "MaintFeeEvents.txt"
    ingest(write(path, FEES[0]))
    longer = ingest(write(path, *FEES))
    assert (longer.files, len(longer.fee_events), longer.intake.revised) == (1, 2, [])
    shorter = ingest(write(path, FEES[1]))
    assert (shorter.files, len(shorter.fee_events)) == (2, 2)


def test_a_fee_file_that_was_cut_off_is_refused(ingest, tmp_path):
    (tmp_path / "fees.txt").write_text(f"{FEES[0]}\n{FEES[1][:30]}")
    with pytest.raises(UserError, match=r"fees\.txt.*incomplete"):
        ingest(tmp_path / "fees.txt")


def test_the_term_counts_from_a_parent_or_an_international_filing(ingest, patent, tmp_path):
    write(
        tmp_path / "g_us_term_of_grant.csv",
        "patent_id,disclaimer_date,term_disclaimer,term_grant,term_extension",
        "9000001,2030-01-01,,,812",
    )
    write(
        tmp_path / "g_us_rel_doc.csv",
        "patent_id,related_doc_type,related_doc_kind,related_doc_number,related_doc_published_date",
        "9000001,continuation_in_part,parent-doc,12000001,2009-02-03",
        "9000001,us_provisional_application,,61000001,2001-01-01",
        "RE45001,reissue,parent-grant-document,7000001,2006-02-14",
    )
    write(patent, *PATENT, "RE45001,reissue,2014-07-08,A,1")
    first, reissue = ingest(tmp_path).patents
    columns = ("earliest_filing_date", "term_extension_days", "disclaimed_after")
    assert picked([first], *columns) == [(day("2009-02-03"), 812, day("2030-01-01"))]
    assert reissue["reissue_of"] == "7000001"
    write(
        tmp_path / "g_pct_data.csv",
        "patent_id,published_or_filed_date,pct_doc_number,pct_doc_type",
        "9000001,2008-03-04,PCT/JP2008/1,pct_application",
        "9000001,2007-01-01,WO2007/1,wo_grant",
    )
    assert ingest(tmp_path).patents[0]["earliest_filing_date"] == day("2008-03-04")


def test_the_classes_at_issue_are_kept_apart_from_todays(ingest, patent, tmp_path):
    write(tmp_path / "now.csv", "patent_id,cpc_sequence,cpc_group", "9000001,0,H10K50/11")
    write(
        tmp_path / "then.csv",
        "patent_id,cpc_sequence,cpc_group,cpc_action_date",
        "9000001,0,H01L51/5012,2015-04-07",
    )
    assert picked(ingest(tmp_path).patents, "cpc", "cpc_current") == [
        (["H01L51/5012"], ["H10K50/11"])
    ]


# PatentsView's tables of grants that add nothing, with their columns.
OTHER_TABLES = """
applicant_not_disambiguated patent_id applicant_sequence raw_applicant_name_first
 raw_applicant_name_last raw_applicant_organization applicant_type applicant_designation
 applicant_authority rawlocation_id
assignee_not_disambiguated patent_id assignee_sequence assignee_id
 raw_assignee_individual_name_first raw_assignee_individual_name_last raw_assignee_organization
 assignee_type rawlocation_id
attorney_disambiguated patent_id attorney_sequence attorney_id disambig_attorney_name_first
 disambig_attorney_name_last disambig_attorney_organization attorney_country
attorney_not_disambiguated patent_id attorney_sequence attorney_id raw_attorney_name_first
 raw_attorney_name_last raw_attorney_organization attorney_country
botanic patent_id latin_name plant_variety
cpc_title cpc_subclass cpc_subclass_title cpc_group cpc_group_title cpc_class cpc_class_title
examiner_not_disambiguated patent_id examiner_sequence raw_examiner_name_first
 raw_examiner_name_last examiner_role art_group
figures patent_id num_figures num_sheets
foreign_citation patent_id citation_sequence citation_application_id citation_date citation_category
 citation_country
foreign_priority patent_id priority_claim_sequence priority_claim_kind foreign_application_id
 filing_date foreign_country_filed
gov_interest_contracts patent_id contract_award_number
gov_interest_org patent_id gi_organization_id fedagency_name level_one level_two level_three
inventor_not_disambiguated patent_id inventor_sequence inventor_id raw_inventor_name_first
 raw_inventor_name_last deceased_flag rawlocation_id
ipc_at_issue patent_id ipc_sequence classification_level section ipc_class subclass main_group
 subgroup classification_value classification_status classification_data_source action_date
location_disambiguated location_id disambig_city disambig_state disambig_country latitude longitude
location_not_disambiguated rawlocation_id location_id raw_city raw_state raw_country
other_reference patent_id other_reference_sequence other_reference_text
persistent_assignee patent_id assignee_sequence disamb_assignee_id_20220630
persistent_inventor patent_id inventor_sequence disamb_inventor_id_20220630
rel_app_text patent_id rel_app_text
us_application_citation patent_id citation_sequence citation_document_number citation_date
 record_name wipo_kind citation_category
uspc_at_issue patent_id uspc_sequence uspc_mainclass_id uspc_mainclass_title uspc_subclass_id
wipo_technology patent_id wipo_field_sequence wipo_field_id wipo_sector_title wipo_field_title
"""


def test_the_rest_of_patentsview_stops_nothing_and_changes_nothing(ingest, patent, tmp_path):
    alone = ingest(patent).patents
    for name, *columns in map(str.split, OTHER_TABLES.strip().replace("\n ", " ").splitlines()):
        with zipfile.ZipFile(tmp_path / f"g_{name}.tsv.zip", "w") as archive:
            lines = ("\t".join(cells) for cells in (columns, ["9000001"] * len(columns)))
            archive.writestr(f"g_{name}.tsv", "\n".join(lines) + "\n")
    found = ingest(tmp_path)
    assert found.patents == alone and not found.rejects


def test_a_stata_file_is_named_as_one(ingest, tmp_path):
    plain, downloads = tmp_path / "assignment.dta", tmp_path / "downloads"
    plain.write_bytes(b"<stata_dta><header>\x03\x00")
    downloads.mkdir()
    with zipfile.ZipFile(downloads / "assignment.dta.zip", "w") as archive:
        archive.write(plain, plain.name)
    for path in (plain, downloads):
        with pytest.raises(UserError, match=r"Stata file\. Download the CSV"):
            ingest(path)


def test_a_later_copy_with_only_a_pct_number_leaves_the_licence_on_its_patent(ingest, tmp_path):
    ingest(assignment_xml(tmp_path / "daily.xml", xml_record(1, "8000001")))
    vague = xml_record(1, "PCT/US2009/030001", updated="20260409")
    found = ingest(assignment_xml(tmp_path / "backfile.xml", vague))
    assert picked(found.conveyances, "patent_id") == ["8000001"]


def test_the_status_in_a_users_own_table(ingest, tmp_path):
    words = ["Active", "ABANDONED", "Expired - Fee Related", "expired", "Granted", "Not in force"]
    rows = (f"800000{n},2011-08-16,{status}" for n, status in enumerate(words))
    found = ingest(write(tmp_path / "ours.csv", "Patent No,Issue date,Legal Status", *rows))
    statuses = ["in_force", "lapsed", "lapsed", "expired", None, "lapsed"]
    assert picked(found.patents, "reported_status") == statuses


def test_an_offices_agreements(ingest, tmp_path):
    write(
        tmp_path / "patents.csv",
        "Docket,Patent number,Grant date",
        *(f"UT-2009-00{n // 2},800000{n},2011-08-16" for n in range(2, 5)),
    )
    write(
        tmp_path / "agreements.csv",
        "Docket No.,Company,Effective date,Agreement type,Status,Exclusive,End date",
        "ut 2009/001,Acme Inc,2013-01-05,Patent License,Active,Yes,2031-01-01",
        "UT-2009-002,Zeno LLC,2014-01-05,Non-exclusive licence,Terminated,,",
        "UT-2009-002,Kappa AG,2014-02-05,Option to License,Active,,",
        "UT-2009-002,Kappa AG,2014-03-05,NDA,Active,,",
        "UT-2009-002,Omega SA,2014-04-05,License,In negotiation,,",
    )
    found = ingest(tmp_path)
    assert sorted(picked(found.conveyances, "patent_id", "assignees", "convey_text")) == [
        ("8000002", ["Acme Inc"], "EXCLUSIVE LICENSE UNTIL 2031-01-01 (OWN RECORDS)"),
        ("8000003", ["Acme Inc"], "EXCLUSIVE LICENSE UNTIL 2031-01-01 (OWN RECORDS)"),
        ("8000004", ["Zeno LLC"], "NON-EXCLUSIVE LICENSE, NOW OVER (OWN RECORDS)"),
    ]
    assert set(picked(found.conveyances, "kind")) == {"commercial_license"}
    assert found.sources["Own licences"]["filtered"] == {
        "an option, which is no licence": 1,
        "a confidentiality agreement, which is no licence": 1,
        "not signed": 1,
    }


def test_a_later_table_of_groups_overrules_an_earlier_one(ingest, tmp_path):
    ingest(write(tmp_path / "a.csv", "name,group", "Waymo LLC,Google", "Nest Labs,Google"))
    found = ingest(
        write(tmp_path / "b.csv", "Company;Parent;Type", "WAYMO, L.L.C;Alphabet;Company")
    )
    assert sorted(picked(found.own_groups, "group", "type")) == [
        ("Alphabet", "company"),
        ("Google", None),
    ]

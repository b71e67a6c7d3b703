"""Tables that come with the others but hold nothing that is needed. They are listed and skipped."""

from patent_spark.sources.common.layout import Rank, TableSource

# Each of PatentsView's other tables, by a column that only it has.
PATENTSVIEW = {
    "applicants": "raw_applicant_organization",
    "assignees as printed": "raw_assignee_organization",
    "attorneys": "disambig_attorney_organization|raw_attorney_organization",
    "cited applications": "citation_document_number",
    "cited foreign patents": "citation_application_id",
    "cited literature": "other_reference_text|other_reference_sequence",
    "CPC titles": "cpc_group_title",
    "descriptions": "summary_text|description_text|draw_desc_text",
    "earlier ids": "disamb_assignee_id_20220630|disamb_inventor_id_20220630",
    "examiners": "raw_examiner_name_last",
    "figures": "num_figures",
    "foreign priority claims": "priority_claim_kind",
    "government agencies": "fedagency_name",
    "government contracts": "contract_award_number",
    "inventors as printed": "raw_inventor_name_last",
    "IPC codes": "ipc_sequence",
    "places": "disambig_city|raw_city",
    "plant varieties": "plant_variety",
    "pre-grant relations": "pgpub_id related_doc_number|pct_doc_number|gi_statement",
    "references": "patent_id sequence text",
    "texts on related applications": "rel_app_text",
    "US classes": "uspc_mainclass_id",
    "WIPO fields": "wipo_field_id",
}

SOURCES = [
    TableSource(f"PatentsView's {name}", None, Rank.UNUSED, columns)
    for name, columns in PATENTSVIEW.items()
] + [
    TableSource(name, None, Rank.UNUSED, columns, overrules=True)
    for name, columns in (
        ("a simulation's true probabilities", "patent_id true_p_1y"),
        # Its `patent_number` is at times the application's, which would name another patent.
        ("HUPD, as a table of patents", "patent_number decision title abstract claims"),
        ("PatEx's list of status codes", "appl_status_code status_description|status_decription"),
        ("the dataset's own conveyance types", "rf_id convey_ty"),
        ("BigQuery's table of matching numbers", "publication_number grant_doc_num|pgpub_doc_num"),
    )
]

"""Tables that come with the others but hold nothing that is needed. They are listed and skipped."""

from patent_spark.sources.common.layout import Rank, TableSource

SOURCES = [
    TableSource(name, None, Rank.UNUSED, columns)
    for name, columns in (
        ("a simulation's true probabilities", "patent_id true_p_1y"),
        # Its `patent_number` is at times the application's, which would name another patent.
        ("HUPD, as a table of patents", "patent_number decision title abstract claims"),
        ("PatEx's list of status codes", "appl_status_code status_description|status_decription"),
        ("the dataset's own conveyance types", "rf_id convey_ty"),
        ("BigQuery's table of matching numbers", "publication_number grant_doc_num|pgpub_doc_num"),
    )
]

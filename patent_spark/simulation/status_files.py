"""Writes what decides a simulated patent's legal status: the fee events and two tables of terms."""

from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from patent_spark.simulation.columns import text
from patent_spark.simulation.table_files import TableFiles


class StatusFiles(TableFiles):
    """They go with either layout."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._fees = (folder / "MaintFeeEvents_20221230.txt").open("w", encoding="ascii")

    def write_terms(self, patents: pa.Table) -> None:
        adjusted = patents.filter(pc.field("extension_days") > 0)
        self._append(
            "patentsview/g_us_term_of_grant.tsv",
            patent_id=adjusted["patent_id"],
            disclaimer_date="",
            term_disclaimer="",
            term_grant="",
            term_extension=adjusted["extension_days"],
        )
        continuations = patents.filter(pc.field("parent_filed").is_valid())
        self._append(
            "patentsview/g_us_rel_doc.tsv",
            patent_id=continuations["patent_id"],
            related_doc_type="continuation",
            related_doc_kind="parent-doc",
            related_doc_number=pc.utf8_replace_slice(continuations["application_id"], 0, 2, "09"),
            published_country="US",
            related_doc_published_date=continuations["parent_filed"],
        )

    def write_fees(self, events: pa.Table) -> None:
        days = (
            pc.replace_substring(events[name].cast(pa.string()), "-", "")
            for name in ("filing_date", "grant_date", "entered_on")
        )
        number, code = pc.ascii_lpad(events["patent_id"], 13, "0"), pc.ascii_rpad(events["code"], 5)
        fields = (number, events["application_id"], events["entity"], *days, code)
        lines = pc.binary_join_element_wise(*fields, " ").combine_chunks()
        self._fees.writelines(text(lines, "\n").to_pylist())

    def close(self) -> None:
        super().close()
        self._fees.close()

"""Writes simulated data as PatentsView's grant tables and the Patent Assignment Dataset."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from patent_spark.simulation.table_files import TableFiles


class Writer(TableFiles):
    """Appends each chunk to the ten files."""

    def write_patents(self, patents: pa.Table) -> None:
        ids = patents["patent_id"]
        self._append(
            "patentsview/g_patent.tsv",
            patent_id=ids,
            patent_type="utility",
            patent_date=patents["grant_date"],
            patent_title=patents["title"],
            wipo_kind="B2",
            num_claims=patents["claim_count"],
            withdrawn=0,
            filename="simulated",
        )
        self._append(
            "patentsview/g_application.tsv",
            application_id=patents["application_id"],
            patent_id=ids,
            patent_application_type=_prefix(patents["application_id"], 2),
            filing_date=patents["filing_date"],
            series_code=_prefix(patents["application_id"], 2),
            rule_47_flag=0,
        )
        self._append(
            "patentsview/g_patent_abstract.tsv", patent_id=ids, patent_abstract=patents["abstract"]
        )
        rows, sequence, codes = _unnest(patents["cpc"])
        self._append(
            "patentsview/g_cpc_current.tsv",
            patent_id=ids.take(rows),
            cpc_sequence=sequence,
            cpc_section=_prefix(codes, 1),
            cpc_class=_prefix(codes, 3),
            cpc_subclass=_prefix(codes, 4),
            cpc_group=codes,
            cpc_type="inventional",
        )
        rows, sequence, names = _unnest(patents["assignees"])
        self._append(
            "patentsview/g_assignee_disambiguated.tsv",
            patent_id=ids.take(rows),
            assignee_sequence=sequence,
            assignee_id=pc.utf8_lower(pc.replace_substring(names, " ", "-")),
            disambig_assignee_individual_name_first="",
            disambig_assignee_individual_name_last="",
            disambig_assignee_organization=names,
            assignee_type=2,
            location_id="",
        )
        rows, sequence, cited = _unnest(patents["citations"])
        self._append(
            "patentsview/g_us_patent_citation.tsv",
            patent_id=ids.take(rows),
            citation_sequence=sequence,
            citation_patent_id=cited,
            citation_date="",
            record_name="",
            wipo_kind="A",
            citation_category="cited by examiner",
        )

    def write_records(self, records: pa.Table) -> None:
        ids = pc.add(pc.multiply(records["reel"], 10_000), records["frame"])
        self._append(
            "assignments/assignment.csv",
            rf_id=ids,
            **_blank("file_id cname caddress_1 caddress_2 caddress_3 caddress_4"),
            reel_no=records["reel"],
            frame_no=records["frame"],
            convey_text=records["convey_text"],
            record_dt=records["recorded_on"],
            last_update_dt=records["recorded_on"],
            **_blank("page_count purge_in"),
        )
        rows, _, names = _unnest(records["assignors"])
        self._append(
            "assignments/assignor.csv",
            rf_id=ids.take(rows),
            or_name=names,
            exec_dt=records["executed_on"].take(rows),
            ack_dt=None,
        )
        rows, _, names = _unnest(records["assignees"])
        self._append(
            "assignments/assignee.csv",
            rf_id=ids.take(rows),
            ee_name=names,
            **_blank("ee_address_1 ee_address_2 ee_city ee_state ee_postcode ee_country"),
        )
        rows, _, numbers = _unnest(records["properties"])
        self._append(
            "assignments/documentid.csv",
            rf_id=ids.take(rows),
            **_blank("title lang"),
            appno_doc_num=numbers.field("application_id"),
            **_blank("appno_date appno_country"),
            pgpub_doc_num=numbers.field("publication_id"),
            **_blank("pgpub_date pgpub_country"),
            grant_doc_num=numbers.field("patent_id"),
            **_blank("grant_date grant_country"),
        )


def _unnest(column: pa.ChunkedArray) -> tuple[np.ndarray, np.ndarray, pa.Array]:
    """For each item of a list column: its row, its place in the list, and its value."""
    items = column.combine_chunks()
    rows = pc.list_parent_indices(items).to_numpy()
    return rows, np.arange(len(rows)) - items.offsets.to_numpy()[rows], items.flatten()


def _prefix(column: pa.Array, length: int) -> pa.Array:
    return pc.utf8_slice_codeunits(column, 0, length)


def _blank(names: str) -> dict[str, None]:
    return dict.fromkeys(names.split())

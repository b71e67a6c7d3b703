"""The joins of `ingest` and `label` in DuckDB, as a peer: clean files in, three Parquet files out.

It checks nothing, keeps no rejects, and knows only the simulated corpus's wordings.
"""

from pathlib import Path
from typing import Any

import duckdb

SQL = """
CREATE MACRO pv(name) AS TABLE FROM read_csv(getvariable('corpus') || '/patentsview/g_' || name || '.tsv', delim = '\t', all_varchar = true, header = true);
CREATE MACRO pad(name) AS TABLE FROM read_csv(getvariable('corpus') || '/assignments/' || name || '.csv', all_varchar = true, header = true);

COPY (
  SELECT patent_id, patent_date::DATE AS grant_date, filing_date::DATE AS filing_date, application_id,
         patent_title, patent_abstract, num_claims::INT AS claim_count, cpc, assignees, citations, cited
  FROM pv('patent')
  LEFT JOIN pv('application') USING (patent_id)
  LEFT JOIN pv('patent_abstract') USING (patent_id)
  LEFT JOIN (SELECT patent_id, list(cpc_group) AS cpc FROM pv('cpc_current') GROUP BY 1) USING (patent_id)
  LEFT JOIN (SELECT patent_id, list(disambig_assignee_organization) AS assignees
             FROM pv('assignee_disambiguated') GROUP BY 1) USING (patent_id)
  LEFT JOIN (SELECT patent_id, count(*) AS citations, list(citation_patent_id::BIGINT) AS cited
             FROM pv('us_patent_citation') GROUP BY 1) USING (patent_id)
) TO 'OUT/patents.parquet';

COPY (
  SELECT rf_id, grant_doc_num, appno_doc_num, pgpub_doc_num, convey_text, record_dt::DATE AS recorded_on,
         executed_on, assignors, assignees,
         regexp_matches(convey_text, 'LICEN[CS]E')
           AND NOT regexp_matches(convey_text, 'CONFIRMATORY|TERMINATION|SECURITY|CHANGE')
           AND assignees[1] NOT LIKE 'UNITED STATES%' AS is_licence
  FROM pad('assignment')
  JOIN pad('documentid') USING (rf_id)
  LEFT JOIN (SELECT rf_id, min(exec_dt::DATE) AS executed_on, list(or_name) AS assignors
             FROM pad('assignor') GROUP BY 1) USING (rf_id)
  LEFT JOIN (SELECT rf_id, list(ee_name) AS assignees FROM pad('assignee') GROUP BY 1) USING (rf_id)
) TO 'OUT/conveyances.parquet';

COPY (
  SELECT coalesce(n.patent_id, a.patent_id) AS patent_id, rf_id, is_licence, executed_on, recorded_on
  FROM 'OUT/conveyances.parquet' c
  LEFT JOIN 'OUT/patents.parquet' n ON n.patent_id = c.grant_doc_num
  LEFT JOIN 'OUT/patents.parquet' a ON a.application_id = c.appno_doc_num
) TO 'OUT/events.parquet';

COPY (
  SELECT patent_id, licensed_on IS NOT NULL AS event,
         coalesce(licensed_on, (SELECT max(recorded_on) FROM 'OUT/events.parquet')) - grant_date AS days
  FROM 'OUT/patents.parquet'
  LEFT JOIN (SELECT patent_id, min(executed_on) AS licensed_on FROM 'OUT/events.parquet'
             WHERE is_licence GROUP BY 1) USING (patent_id)
  WHERE licensed_on IS NULL OR licensed_on > grant_date
) TO 'OUT/survival.parquet';
"""


def count_events(corpus: Path, scratch: Path) -> int:
    """Run the joins, and return the number of patents at risk that were licensed."""
    config: dict[str, Any] = {
        "memory_limit": "14GB",
        "temp_directory": str(scratch),
        "preserve_insertion_order": False,
    }
    with duckdb.connect(config=config) as connection:
        connection.execute("SET VARIABLE corpus = ?", [str(corpus)])
        connection.execute(SQL.replace("OUT/", f"{scratch}/"))
        return connection.read_parquet(str(scratch / "survival.parquet")).filter("event").shape[0]

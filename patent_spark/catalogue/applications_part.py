"""The part for applications. It copies three tables, and so needs no Spark."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import pyarrow as pa

from patent_spark.catalogue.columns import APPLICATION
from patent_spark.catalogue.contents import APPLICATIONS, PartProvenance
from patent_spark.catalogue.search_terms import term_rows
from patent_spark.catalogue.writer import Part, PartWriter, is_current, replace_parts
from patent_spark.patentability.names import FEATURES
from patent_spark.patentability.provenance import PatentabilityProvenance
from patent_spark.platform.arrays import combine_chunks
from patent_spark.platform.console import step
from patent_spark.platform.stages import APPLICATIONS_CATALOGUE
from patent_spark.platform.tables import Commit
from patent_spark.platform.workspace import Workspace
from patent_spark.records.applications import PARTIES
from patent_spark.records.parties import party_keys
from patent_spark.settings import Settings

TABLES = ("applications", "application_features", "patentability")


def catalogue_applications(workspace: Workspace, settings: Settings) -> None:
    """Bring the catalogue in step with the table `patentability`."""
    commits = {name: workspace.table(name).current() for name in TABLES}
    scores = PatentabilityProvenance.of(commits["patentability"])
    provenance = PartProvenance(
        **dict(APPLICATIONS_CATALOGUE.provenance(settings, commits)),
        about=scores.model_dump(include={"recipe", "folder", "simulated"}),
    )
    if not is_current(workspace, APPLICATIONS, provenance):
        with step("Cataloguing applications"):
            write = partial(_write, workspace, commits)
            replace_parts(workspace, [Part(APPLICATIONS, provenance, write)])


def _write(workspace: Workspace, commits: Mapping[str, Commit], part: PartWriter) -> None:
    def stream(table: str, columns: Sequence[str]) -> Iterator[pa.Table]:
        sql = f"SELECT {', '.join(columns)} FROM t"
        return workspace.table(table).stream(sql, commits[table].version)

    part.add("applications", stream("applications", ["key", "label", *APPLICATION]))
    part.add("features", stream("application_features", ["key", "label", *FEATURES]))
    scores = stream("patentability", ["application_id", "model", "score"])
    part.add("scores", scores, index="application_id")
    titles = (term_rows(rows, "title") for rows in stream("applications", ["key", "title"]))
    part.add("title_terms", titles, index=None, order_by="term, key")
    for role in PARTIES:
        # A row a spelling, the commonest first. Spellings of one name share a `party`.
        sql = f'SELECT {role} AS name, count(*) AS "count" FROM t WHERE {role} IS NOT NULL'
        names = workspace.table("applications").query(
            f"{sql} GROUP BY 1 ORDER BY 2 DESC, 1", commits["applications"].version
        )
        names = names.append_column("key", pa.array(range(len(names)), pa.int64()))
        names = names.append_column("party", [party_keys(combine_chunks(names["name"]))])
        part.add(role, [names], index=None)
        part.add(f"{role}_terms", [term_rows(names, "name")], index=None, order_by="term, key")

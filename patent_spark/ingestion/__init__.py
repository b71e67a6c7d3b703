"""From source files to the Delta tables `patents`, `publications`, `conveyances` and `rejects`.

    intake -> recognition -> reading (formats -> sources -> staging) -> ledger
    ledger -> staged_rows -> merging (assembly, conveyances, applications) -> publishing

Each file is read once into *staged rows*. They are normalised, kept in the workspace's `facts/` as
Parquet sorted by key, and listed in the ledger. The tables are a function of all staged rows, so
files may arrive in any order, and a new file recomputes only the keys that it mentions.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from patent_spark.platform.workspace import Workspace


def refresh_kinds(workspace: Workspace) -> None:
    """Bring the stored kinds up to date with the rules and the user's overrides.

    Also finishes an interrupted ingest. Starts Spark only if a table is behind.
    """
    # Imported here, so that `summary` can be imported without Arrow.
    from patent_spark.ingestion.ledger import Ledger
    from patent_spark.ingestion.publishing import publish

    ledger = Ledger.load(workspace)
    ledger.check_source_of(workspace)
    if ledger.files:
        publish(workspace, ledger)

"""The contents that each path has had, by which an edited file is told from a restored one."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from patent_spark.ingestion.ledger import Ledger, Reading
from patent_spark.ingestion.matching import all_sources, table_sources
from patent_spark.sources.common.layout import FixedWidthSource

REPLACED = 0  # in place of a file's version, once its path has had another content


class Revisions:
    """As the ledger has them before an ingest. A content is known by its digest."""

    def __init__(self, ledger: Ledger) -> None:
        self._files = dict(ledger.files)
        self._order = {digest: place for place, digest in enumerate(ledger.files)}
        self._at: defaultdict[str, list[str]] = defaultdict(list)
        for digest, entry in ledger.files.items():
            for path in entry.seen:
                self._at[path].append(digest)

    def earlier(self, contents: Mapping[str, str]) -> dict[str, str]:
        """Given each path's content now, the path of each content that none of them has kept."""
        current = set(contents.values())
        return {d: path for path in contents for d in self._at[path] if d not in current}

    def is_restored(self, path: str, digest: str) -> bool:
        """Whether a known content has just come back, over one that was read after it."""
        return any(self._files[d].seen[path][1] != REPLACED for d in self._later(path, digest))

    def undone_edits(self, path: str, digest: str) -> list[str]:
        """Restoring a sheet that people keep by hand takes back what was typed into it since.

        A feed that overwrites one file may repeat a day or be empty, and must lose no other day.
        """
        handmade = {source.name for source in table_sources() if source.handmade}
        if not any(r.source in handmade and r.tally.kept for r in self._files[digest].readings):
            return []
        return [d for d in self._later(path, digest) if list(self._files[d].seen) == [path]]

    def is_superseded(self, digest: str, successor: Sequence[Reading]) -> bool:
        """Whether a longer release of a cumulative file has taken this content's only place."""
        entry = self._files[digest]
        sources = {reading.source for reading in (*entry.readings, *successor)}
        cumulative = {
            s.name for s in all_sources() if isinstance(s, FixedWidthSource) and s.cumulative
        }
        old, new = (sum(r.tally.kept for r in each) for each in (entry.readings, successor))
        return sources <= cumulative and len(entry.seen) == 1 and old < new

    def mark_replaced(self, contents: Mapping[str, str]) -> None:
        """Note in the ledger's entries which contents the paths no longer have."""
        for path, digest in contents.items():
            for other in set(self._at[path]) - {digest}:
                self._files[other].seen[path][1] = REPLACED

    def _later(self, path: str, digest: str) -> list[str]:
        place = self._order.get(digest, len(self._order))
        return [other for other in self._at[path] if self._order[other] > place]

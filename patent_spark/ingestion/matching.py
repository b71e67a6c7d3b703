"""Finds the sources, and the one that a table's headers belong to."""

import importlib
import pkgutil
from dataclasses import replace
from functools import cache

from patent_spark import sources
from patent_spark.sources.common.layout import Source, TableSource


@cache
def all_sources() -> list[Source]:
    """The `SOURCES` of every module in `patent_spark/sources`."""
    modules = pkgutil.iter_modules(sources.__path__, f"{sources.__name__}.")
    loaded = (importlib.import_module(module.name) for module in modules if not module.ispkg)
    return [source for module in loaded for source in module.SOURCES]


def is_current(name: str, version: int) -> bool:
    """Whether this version of the named source is the one that reads files today."""
    return any((source.name, source.version) == (name, version) for source in all_sources())


def table_sources() -> list[TableSource]:
    """The sources that are tables."""
    return [source for source in all_sources() if isinstance(source, TableSource)]


def match_tables(headers: list[str]) -> list[TableSource]:
    """The sources that read a table: that of its patents, that of its applications, or both."""
    others, applications = (
        _best_fit(headers, [source for source in table_sources() if source.of_applications == side])
        for side in (False, True)
    )
    if not (others and applications):
        return list(filter(None, [others, applications]))
    if others.convert is None:
        return [applications]
    # A publisher's table of applications is not handmade, whatever else its columns resemble.
    convert = others.among_applications or others.convert
    return [replace(others, convert=convert, handmade=applications.handmade), applications]


def _best_fit(headers: list[str], candidates: list[TableSource]) -> TableSource | None:
    """The source that has its required columns here and explains the most headers."""
    best, most = None, (False, 0, False)
    for source in candidates:
        found = set(source.columns(headers))
        if source.lacks(headers) or (source.accepts and not source.accepts(found, len(headers))):
            continue
        if (fit := (source.overrules, len(found), not source.handmade)) > most:
            best, most = source, fit
    return best

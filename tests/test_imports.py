"""The rules for imports that `docs/architecture.md` states."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parents[1]
LAYERS = ("patent_spark", "training", "jobs")


def imports():
    """What each module imports from the project, in a function or for type checks too."""
    files = (path for layer in LAYERS for path in (ROOT / layer).rglob("*.py"))
    paths = {".".join(path.relative_to(ROOT).with_suffix("").parts): path for path in files}
    graph = {}
    for module, path in paths.items():
        nodes = (n for n in ast.walk(ast.parse(path.read_text())) if isinstance(n, ast.ImportFrom))
        named = {(node.module, alias.name) for node in nodes for alias in node.names}
        graph[module] = {m for a, b in named for m in (a, f"{a}.{b}") if m in paths}
    return graph


def test_imports_point_one_way_and_make_no_circle():
    graph = imports()
    TopologicalSorter(graph).prepare()
    for module, imported in graph.items():
        layer = LAYERS.index(module.partition(".")[0])
        assert all(LAYERS.index(name.partition(".")[0]) <= layer for name in imported), module


def test_sources_know_nothing_of_ingestion_and_the_explorer_nothing_of_the_catalogue():
    for package, barred in (("sources", "ingestion"), ("explorer", "catalogue")):
        for module, imported in imports().items():
            if module.startswith(f"patent_spark.{package}"):
                assert not [n for n in imported if n.startswith(f"patent_spark.{barred}")], module

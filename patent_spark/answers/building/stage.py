"""Keeps the catalogue and the tables `comparables` and `candidates` in step with `scores`."""

from pathlib import Path
from typing import Any

import numpy as np

from patent_spark.answers.api import Answers
from patent_spark.answers.catalogue import FORMAT_VERSION, latest_catalogue, pointer_file
from patent_spark.licensing.features.featuriser import Featuriser, featuriser_file
from patent_spark.licensing.history.stage import current_history
from patent_spark.licensing.history.store import History
from patent_spark.platform.console import step
from patent_spark.platform.files import fingerprint, is_finished, local_copy, new_folder, write_json
from patent_spark.platform.lineage import code_version, is_behind, is_done
from patent_spark.platform.storage import remove_siblings
from patent_spark.platform.table_files import commit_files, write_files
from patent_spark.platform.workspace import Workspace
from patent_spark.records.numbers import patents_of_keys
from patent_spark.settings import Settings

TABLES = ("comparables", "candidates")
PATENTS_AT_ONCE = 5_000
OF_SCORES = ("model_name", "model_version", "model", "as_of", "simulated")


def write_answers(workspace: Workspace, settings: Settings, bundle: Path) -> None:
    """For the present `scores`, which the model in `bundle` gave."""
    name = _catalogue(workspace, settings, bundle)
    stamp = {"recipe": fingerprint(name, settings.answers.patents)}
    if not all(is_done(workspace, table, stamp) for table in TABLES):
        with step("Finding comparables and candidates"):
            _write_tables(Answers(workspace), settings.answers.patents, stamp)


def _catalogue(workspace: Workspace, settings: Settings, bundle: Path) -> str:
    scores, features = (workspace.table(name).last_commit() for name in ("scores", "features"))
    assert scores and features
    name = fingerprint(scores.identity, features.identity, code_version())
    folder = workspace.root / "catalogue" / name
    if is_finished(folder) and (latest_catalogue(workspace) or {}).get("name") == name:
        return name
    from patent_spark.answers.building.catalogue import Cataloguer
    from patent_spark.licensing.labels.stage import write_events
    from patent_spark.licensing.scores import scored_label

    label = scored_label(bundle, scores.stamp)
    about = {key: scores.stamp[key] for key in OF_SCORES} | {
        "event": label.event,
        "origin": label.origin,
        "bundle": f"{bundle.parent.name}/{bundle.name}",
        "name": name,
    }
    if not is_finished(folder):
        # Only after an ingest: a needless join would put the labels out of date.
        if is_behind(workspace, "events", settings):
            write_events(workspace, settings)
        history = History.load(local_copy(current_history(workspace, settings)))
        featuriser = Featuriser.load(featuriser_file(workspace, features.stamp["featuriser"]))
        with new_folder(folder) as partial:
            Cataloguer(workspace, history, partial).write(featuriser, label, about["as_of"])
    write_json(pointer_file(workspace), {"format_version": FORMAT_VERSION, **about})
    remove_siblings(folder)
    return name


def _write_tables(answers: Answers, count: int | None, stamp: dict[str, Any]) -> None:
    """For the `count` patents with the highest scores. The API answers for any other."""
    catalogue, tables = answers.catalogue, [answers.workspace.table(name) for name in TABLES]
    chosen = np.sort(catalogue.listing.best_first[: len(catalogue.listing.ascending)][:count])
    files: list[list[Any]] = [[] for _ in tables]
    schemas: list[Any] = []
    for patents in np.array_split(chosen, len(chosen) // PATENTS_AT_ONCE + 1):
        numbers, schemas = patents_of_keys(catalogue.register.keys[patents])[0], []
        found = answers.market.answer(answers.queries(patents))
        for table, written, rows in zip(tables, files, found, strict=True):
            rows = rows.set_column(0, "patent_id", numbers.take(rows["query"]))
            written += write_files(table.path, rows, ["patent_id"])
            schemas.append(rows.schema)
    for table, written, schema in zip(tables, files, schemas, strict=True):
        commit_files(table, written, schema, stamp | {"simulated": answers.about["simulated"]})

"""Runs, parameters and metrics in MLflow."""

import json
import logging
import os
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import mlflow
from mlflow.entities import Dataset, DatasetInput, Metric, Param
from mlflow.exceptions import MlflowException
from sqlalchemy.exc import SQLAlchemyError

from patent_spark.errors import UserError, without_secrets
from patent_spark.platform.mlflow_files import ARTIFACTS, EXPERIMENT, check_store
from patent_spark.platform.provenance import code_version
from patent_spark.platform.workspace import Workspace

DATABRICKS, UNITY_CATALOG = "databricks", "databricks-uc"  # how their URIs start

for logger in ("mlflow", "alembic"):
    logging.getLogger(logger).setLevel(logging.ERROR)
# MLflow's own retries would wait four minutes for a server that is down.
os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "3")
os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")


class Tracker:
    """The workspace's MLflow store."""

    def __init__(self, workspace: Workspace) -> None:
        workspace.create()
        check_store(workspace.root)
        self.workspace = workspace
        # Not MLflow's global setters: they would send every later workspace to this store.
        self.client = mlflow.MlflowClient(workspace.tracking_uri, registry_uri(workspace))
        name = _experiment_name(workspace)
        experiment = self.client.get_experiment_by_name(name)
        if experiment is None:
            # A server keeps artifacts where it is configured to; a database has no such place.
            served = workspace.tracking_uri.startswith(("http", DATABRICKS))
            artifacts = None if served else str(workspace.root / ARTIFACTS)
            self.experiment_id = self.client.create_experiment(name, artifacts)
        else:
            self.experiment_id = experiment.experiment_id

    def has_run(self, run_id: str) -> bool:
        found = self.client.search_runs([self.experiment_id], f"attributes.run_id = '{run_id}'")
        return bool(found)

    def start_run(
        self,
        name: str,
        settings: Mapping[str, Any],
        tables: Mapping[str, str],
        simulated: bool,
        parent: str | None = None,
    ) -> str:
        """A run that records its settings, its code and the `tables` (name: identity) it read."""
        tags = {"code_version": code_version(), "data": "simulated" if simulated else "real"}
        if parent:
            tags["mlflow.parentRunId"] = parent
        title = f"{name} (simulated data)" if simulated else name
        run_id: str = self.client.create_run(
            self.experiment_id, tags=tags, run_name=title
        ).info.run_id
        versions = {table: identity.rpartition("@")[2] for table, identity in tables.items()}
        params = {**settings, **{f"table.{table}": version for table, version in versions.items()}}
        self.client.log_batch(run_id, params=[Param(k, str(v)) for k, v in params.items()])
        self.client.log_inputs(run_id, [self._dataset(table, tables[table]) for table in tables])
        return run_id

    def log_metrics(self, run_id: str, values: Iterable[tuple[str, float | None, int]]) -> None:
        """Name, value and step. A metric with no value is left out."""
        now = int(time.time() * 1000)
        metrics = [
            Metric(name, value, now, step) for name, value, step in values if value is not None
        ]
        self.client.log_batch(run_id, metrics=metrics)

    def _dataset(self, table: str, identity: str) -> DatasetInput:
        table_id, _, version = identity.rpartition("@")
        source = {
            "path": str(self.workspace.table(table).path),
            "delta_table_version": int(version),
        }
        return DatasetInput(
            Dataset(table, f"{table_id[:8]}@{version}", "delta_table", json.dumps(source))
        )


def registry_uri(workspace: Workspace) -> str:
    """By default the tracking store. On Databricks, only Unity Catalog's registry has aliases."""
    uri = workspace.tracking_uri
    default = uri.replace(DATABRICKS, UNITY_CATALOG, 1) if uri.startswith(DATABRICKS) else uri
    return os.environ.get("MLFLOW_REGISTRY_URI") or default


def _experiment_name(workspace: Workspace) -> str:
    """On Databricks, an experiment's name is a path among the workspace's files."""
    if not workspace.tracking_uri.startswith(DATABRICKS):
        return EXPERIMENT
    return os.environ.get("MLFLOW_EXPERIMENT_NAME") or f"/Shared/{EXPERIMENT}"


@contextmanager
def tracking(workspace: Workspace) -> Iterator[Tracker]:
    """A tracker whose failures come out as one line with no password in it."""
    try:
        yield Tracker(workspace)
    except (MlflowException, SQLAlchemyError) as error:
        cause = str(error).strip().partition("\n")[0][:300]
        raise UserError(
            without_secrets(f"MLflow at {workspace.tracking_uri} failed: {cause} ")
            + "Check MLFLOW_TRACKING_URI and the server, and run the same command again."
        ) from None

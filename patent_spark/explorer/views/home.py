"""What the workspace holds, how fresh it is, and how far its scores can be trusted."""

import asyncio
import json
from datetime import UTC, datetime
from pathlib import Path

from fastapi import Request

from patent_spark.answers.applications import ApplicationAnswers
from patent_spark.answers.patents import PatentAnswers
from patent_spark.answers.selection import Selection
from patent_spark.explorer import replies
from patent_spark.explorer.loaded_scores import LoadedScores
from patent_spark.explorer.parts import licensing
from patent_spark.explorer.rendering import Reply
from patent_spark.explorer.routing import site_of, view
from patent_spark.licensing import findings
from patent_spark.licensing.study import Study, report_folder
from patent_spark.patentability import names
from patent_spark.platform.workspace import Workspace

TABLES = ("patents", "conveyances", "scores", "applications")
EXAMPLES = 5


@view("/", "home.html", replies.Home)
async def home(request: Request) -> Reply:
    """The tables with their sizes and dates, and each model's quality in sentences."""
    return await asyncio.to_thread(_overview, site_of(request).loaded)


def _overview(loaded: LoadedScores) -> Reply:
    workspace, answers, applications = loaded.workspace, loaded.patents, loaded.applications
    workspace = answers.workspace if answers else workspace
    tables = {}
    for name in TABLES:
        if (table := workspace.table(name)).exists() and (rows := table.row_count()):
            written = next(iter(table.open().history(1)))["timestamp"] / 1000
            tables[name] = {"rows": rows, "written_on": datetime.fromtimestamp(written, UTC).date()}
    return {
        "simulated": loaded.simulated or any(_is_simulated(workspace, name) for name in tables),
        "tables": tables,
        "licensing": answers and _licensing(answers),
        "patentability": applications and _patentability(workspace, applications),
    }


def _is_simulated(workspace: Workspace, name: str) -> bool:
    """Of a table that may have no scores yet."""
    table = workspace.table(name)
    sql = "SELECT 1 FROM t WHERE simulated LIMIT 1"
    return len(table.query(sql)) > 0


def _licensing(answers: PatentAnswers) -> Reply:
    workspace = answers.workspace
    metrics, study = _metrics(report_folder(workspace)), Study.latest(workspace)
    # A later study may have lost to the champion, and a rollback restores an earlier one.
    is_champions = bool(
        study
        and study.run_id == metrics.get("mlflow_run_id")
        and answers.about["bundle"].endswith(study.models[study.best].run_id)
    )
    return licensing(answers) | {
        "quality": findings.conclusion(metrics) if metrics else [],
        "quality_is_of_these_scores": is_champions,
        "highest": answers.listed(answers.first(Selection(), EXAMPLES)),
        "largest_owners": answers.largest_owners(EXAMPLES),
    }


def _patentability(workspace: Workspace, applications: ApplicationAnswers) -> Reply:
    metrics = _metrics(names.report_folder(workspace.root))
    if metrics.get("recipe") != applications.about["recipe"]:
        metrics = {}
    return {
        "simulated": applications.about["simulated"],
        "quality": metrics.get("summary", []),
        "notes": metrics.get("notes", []),
        "newest": applications.newest(EXAMPLES),
    }


def _metrics(folder: Path) -> Reply:
    path = folder / "metrics.json"
    return dict(json.loads(path.read_text(encoding="utf-8"))) if path.exists() else {}

"""What `retrain` remembers between runs: the data and settings that it last dealt with."""

from datetime import date
from pathlib import Path
from typing import Any, Self

from pydantic import Field

from patent_spark.licensing.scoring.provenance import ScoresProvenance, scores_are_served
from patent_spark.licensing.study import model_name
from patent_spark.platform.files import read_json, write_json
from patent_spark.platform.provenance import OPTIONAL_TABLES, Provenance
from patent_spark.platform.stages import RETRAINING
from patent_spark.platform.workspace import Workspace
from patent_spark.settings import Settings

FORMAT_VERSION = 2  # 1 had no settings and no `champion_version`
TABLES = ("patents", "conveyances")


class Processed(Provenance):
    """The last choice of a champion for one event."""

    inputs: dict[str, str] = Field({}, validation_alias="identity", serialization_alias="identity")
    champion_version: int | None = None
    # The last data that was accepted, which is the standard for checking the next.
    rows: dict[str, int] = Field({})
    data_end: date | None = None
    last_grant: date | None = None

    @classmethod
    def load(cls, workspace: Workspace, settings: Settings) -> Self:
        return cls.model_validate(read_json(_path(workspace, settings), FORMAT_VERSION) or {})

    def covers(self, workspace: Workspace, settings: Settings) -> bool:
        """Whether the data and the settings are still those that the champion was chosen on."""
        now = _provenance(workspace, settings)
        same = all(now.settings.get(key, used) == used for key, used in self.settings.items())
        return same and self.inputs == now.inputs

    def has_accepted(self, workspace: Workspace, settings: Settings) -> bool:
        """Whether the present data needs no check. A rollback may cover refused data."""
        return self.covers(workspace, settings) and self.rows == _rows(workspace)

    def is_scored(self, workspace: Workspace, settings: Settings) -> bool:
        """Whether the scores that people read are that champion's."""
        scores = ScoresProvenance.latest(workspace)
        champion = model_name(settings.label.event, settings), self.champion_version
        by_champion = scores is not None and (scores.model_name, scores.model_version) == champion
        return by_champion and scores_are_served(workspace)


def mark_processed(workspace: Workspace, settings: Settings, champion: Any, data_end: date) -> None:
    """From now on `retrain` leaves this champion alone until the data or the settings change."""
    last_grant = workspace.table("patents").query("SELECT max(grant_date) FROM t")[0][0].as_py()
    accepted = {"rows": _rows(workspace), "data_end": data_end, "last_grant": last_grant}
    _save(workspace, settings, champion, accepted)


def skip_until_new_data(workspace: Workspace, settings: Settings, champion: Any) -> None:
    """As `mark_processed`, but the present data does not become the standard for the checks."""
    before = Processed.load(workspace, settings)
    _save(
        workspace, settings, champion, before.model_dump(include={"rows", "data_end", "last_grant"})
    )


def _save(
    workspace: Workspace, settings: Settings, champion: Any, accepted: dict[str, Any]
) -> None:
    now = Processed(
        **dict(_provenance(workspace, settings)), champion_version=int(champion.version), **accepted
    )
    if now != Processed.load(workspace, settings):
        write_json(_path(workspace, settings), {"format_version": FORMAT_VERSION, **now.as_json()})


def _rows(workspace: Workspace) -> dict[str, int]:
    return {name: workspace.table(name).row_count() for name in TABLES}


def _provenance(workspace: Workspace, settings: Settings) -> Provenance:
    commits = {name: workspace.table(name).last_commit() for name in (*TABLES, *OPTIONAL_TABLES)}
    return RETRAINING.provenance(settings, {name: c for name, c in commits.items() if c})


def _path(workspace: Workspace, settings: Settings) -> Path:
    return workspace.root / "retrain" / f"{model_name(settings.label.event, settings)}.json"

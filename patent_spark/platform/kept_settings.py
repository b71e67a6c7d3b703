"""The settings that a workspace keeps, so that a later command goes on as it was built."""

from collections.abc import Mapping
from typing import Any

from patent_spark.errors import UserError
from patent_spark.platform.console import progress
from patent_spark.platform.files import read_json
from patent_spark.platform.provenance import Provenance
from patent_spark.platform.stages import SCORING_SETTINGS
from patent_spark.platform.workspace import Workspace
from patent_spark.settings import Settings
from patent_spark.settings.loading import as_typed, flat_settings, given_settings, on_top_of, within

# These hold for one command. Kept, some would withdraw rows or pass broken data every night.
ONE_OFF = ("ingest", "serve", "simulate", "retrain.check_data", "maintain.keep_hours")


def kept_settings(workspace: Workspace) -> dict[str, Any]:
    """Those that were chosen for this workspace, by dotted name."""
    stored = workspace.stored_settings()
    return _as_built(workspace) if stored is None else stored


def kept_events(workspace: Workspace) -> list[str]:
    return str(kept_settings(workspace).get("label.event", Settings().label.event)).split(",")


def settings_for_writing(workspace: Workspace, given: Settings, from_defaults: bool) -> Settings:
    """The kept settings with the `given` ones in their place. Says which are which."""
    kept = kept_settings(workspace)
    settings = given if from_defaults else on_top_of(kept, given)
    before, now = flat_settings(Settings()) | kept, flat_settings(settings)
    replaced = given_settings(given)
    if going_on := {k: v for k, v in kept.items() if k not in replaced and now[k] == v}:
        progress(f"The workspace's settings: {settings_line(going_on)}")
    is_built = bool(kept) or workspace.table("survival").exists()
    for key in _keepable(now) if is_built else ():
        if now[key] != before[key]:
            progress(f"{key}={as_typed(now[key])} replaces {as_typed(before[key])} from now on.")
    return settings


def keep(workspace: Workspace, settings: Settings) -> None:
    """Call it when the command has succeeded, so that a mistaken setting is not kept."""
    chosen = _keepable(given_settings(settings))
    if chosen != workspace.stored_settings():
        workspace.store_settings(chosen)


def settings_for_reading(workspace: Workspace, given: Settings) -> Settings:
    """The kept settings. A `given` event selects among the kept ones, and a contradiction stops."""
    kept, asked = kept_settings(workspace), within(given_settings(given), SCORING_SETTINGS)
    built = flat_settings(Settings()) | kept
    if set(given.label.events) <= set(kept_events(workspace)):
        asked.pop("label.event", None)
    for key, value in asked.items() if workspace.exists() else ():
        if value != built[key]:
            raise UserError(
                f"{workspace.root} was built with {key}={as_typed(built[key])}, not "
                f"{as_typed(value)}. Leave the setting out, or give it to `patent-spark run`."
            )
    return on_top_of(kept, given)


def settings_line(settings: Mapping[str, Any]) -> str:
    return " ".join(f"{key}={as_typed(value)}" for key, value in settings.items())


def _keepable(flat: Mapping[str, Any]) -> dict[str, Any]:
    one_off = within(flat, ONE_OFF)
    return {key: value for key, value in flat.items() if key not in one_off}


def _as_built(workspace: Workspace) -> dict[str, Any]:
    """Format 1 kept no settings, but each result has those that shaped it."""
    study = read_json(workspace.root / "studies" / "latest.json", 1)
    used = dict(study["study"]["stamp"]["settings"]) if study else {}
    for name in ("features", "survival", "patentability"):  # an earlier stage may be the newer
        if commit := workspace.table(name).last_commit():
            used |= Provenance.of(commit).settings
    defaults = flat_settings(Settings()) | {"train.workers": 1}  # as they were then
    return {key: value for key, value in used.items() if value != defaults.get(key, value)}

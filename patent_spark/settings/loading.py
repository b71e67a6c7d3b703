"""Builds settings from the defaults, a profile and `--set` pairs, in that order."""

import difflib
import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from importlib import resources
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from patent_spark.errors import UserError, without_secrets
from patent_spark.settings.sections import Settings

MAX_PROFILE_BYTES = 1 << 20
ENCODERS = ("text.encoder", "patentability.encoder")


def load_settings(config: str | None = None, overrides: Sequence[str] = ()) -> Settings:
    """`config` is a YAML file or the name of a shipped profile; `overrides` are `key=value`."""
    given = [(key, value, config) for key, value in _read_profile(config)] if config else []
    given += [(*_split_override(pair), "--set") for pair in overrides]
    return _validated(given)


def on_top_of(kept: Mapping[str, Any], given: Settings) -> Settings:
    """The settings that a workspace has `kept`, with those that were `given` in their place."""
    sources = ((kept, "the workspace's kept settings"), (given_settings(given), "--set"))
    return _validated([(*item, origin) for values, origin in sources for item in values.items()])


def _validated(given: Sequence[tuple[str, Any, str]]) -> Settings:
    """From keys and values, each with where it was written. Of two for one key, the later wins."""
    known = flat_settings(Settings())
    sections: dict[str, dict[str, Any]] = {}
    origins = {}
    for written, value, origin in given:
        key = written.strip().lower()
        if key not in known:
            raise UserError(f"Unknown setting {written!r} in {origin}. {_suggestion(key, known)}")
        section, name = key.split(".")
        sections.setdefault(section, {})[name] = (_encoder if key in ENCODERS else _lower)(value)
        origins[key] = origin
    try:
        return Settings.model_validate(sections)
    except ValidationError as invalid:
        raise UserError("\n".join(_explain(e, origins) for e in invalid.errors())) from None


def flat_settings(settings: Settings) -> dict[str, Any]:
    """The settings by dotted name, as JSON values that are safe to store and show."""
    return {
        f"{section}.{name}": without_secrets(value) if isinstance(value, str) else value
        for section, values in settings.model_dump(mode="json").items()
        for name, value in values.items()
    }


def given_settings(settings: Settings) -> dict[str, Any]:
    """Those of `flat_settings` that were chosen, and not left to their defaults."""
    return {
        key: value
        for key, value in flat_settings(settings).items()
        if key.partition(".")[2] in getattr(settings, key.partition(".")[0]).model_fields_set
    }


def within(flat: Mapping[str, Any], names: Collection[str]) -> dict[str, Any]:
    """The settings that are among `names`, themselves or by their section."""
    return {k: value for k, value in flat.items() if k in names or k.partition(".")[0] in names}


def as_typed(value: Any) -> str:
    """A value of `flat_settings` as `--set` takes it."""
    items = value if isinstance(value, list) else [value]
    return ",".join(item if isinstance(item, str) else json.dumps(item) for item in items) or "[]"


def _encoder(name: Any) -> Any:
    """A folder is kept by its whole path, since a scheduled run starts somewhere else."""
    is_folder = isinstance(name, str) and name not in ("", "lsa") and Path(name).is_dir()
    return str(Path(name).resolve()) if is_folder else name


def _lower(value: Any) -> Any:
    if isinstance(value, list):
        return [item.lower() if isinstance(item, str) else item for item in value]
    return value.lower() if isinstance(value, str) else value


def _split_override(pair: str) -> tuple[str, Any]:
    key, equals, value = pair.partition("=")
    if not equals:
        raise UserError(f"--set {pair} has no value. Write --set {pair}=VALUE.")
    if value.startswith("["):
        return key, _parse_yaml(value, f"--set {key}")
    return key, None if value in ("", "null") else value.strip()


def _read_profile(config: str) -> Iterator[tuple[str, Any]]:
    document = _parse_yaml(_profile_bytes(config), config) or {}
    if not isinstance(document, Mapping):
        raise UserError(f"{config} must hold settings such as `label: {{event: sale}}`.")
    for section, values in document.items():
        if isinstance(values, Mapping):
            yield from ((f"{section}.{name}", value) for name, value in values.items())
        elif values is not None or section not in Settings.model_fields:
            yield str(section), values


def _profile_bytes(config: str) -> bytes:
    path = Path(config)
    if path.is_file():
        if path.stat().st_size > MAX_PROFILE_BYTES:
            raise UserError(f"{config} is over 1 MiB, so it is no settings file. Check --config.")
        return path.read_bytes()
    files = resources.files("patent_spark_profiles").iterdir()
    shipped = {f.name.removesuffix(".yaml"): f for f in files if f.name.endswith(".yaml")}
    name = config.removeprefix("conf/").removesuffix(".yaml")
    if name not in shipped:
        names = ", ".join(sorted(shipped))
        raise UserError(f"--config {config}: no such file. Give a YAML file or one of: {names}.")
    return shipped[name].read_bytes()


def _parse_yaml(text: str | bytes, origin: str) -> Any:
    try:
        return yaml.safe_load(text)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise UserError(f"{origin} is not valid YAML. Correct this: {error}") from None


def _suggestion(key: str, known: Mapping[str, Any]) -> str:
    same_name = [name for name in known if name.split(".")[1] == key.split(".")[-1]]
    close = same_name or difflib.get_close_matches(key, known, n=1, cutoff=0.5)
    return f"Did you mean {' or '.join(close)}?" if close else "docs/settings.md lists them all."


def _explain(error: Any, origins: Mapping[str, str | None]) -> str:
    cause = error["msg"].removeprefix("Value error, ")
    key = ".".join(map(str, error["loc"][:2]))
    if key not in origins:
        return f"{cause}."
    value = error["input"]
    shown = "a list" if isinstance(value, list | dict) else repr(str(value))
    return f"{key} cannot be {shown} (in {origins[key]}): {cause[0].lower()}{cause[1:]}."

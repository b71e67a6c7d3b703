"""Writes the tables of `docs/settings.md` from the settings classes."""

from collections.abc import Iterator
from pathlib import Path

from patent_spark.settings import Settings
from patent_spark.settings.loading import as_typed

PAGE = Path(__file__).parents[1] / "docs" / "settings.md"
MARK = "<!-- From here on, `make docs` writes this page from the settings classes. -->"


def page() -> str:
    introduction = PAGE.read_text(encoding="utf-8").partition(MARK)[0]
    return "\n".join([introduction + MARK, *_tables(), ""])


def _tables() -> Iterator[str]:
    for name, section in Settings():
        yield from ("", f"## {name}", "", section.__doc__, "")
        yield from ("| Setting | Default | Meaning |", "|---|---|---|")
        for key, default in section.model_dump(mode="json").items():
            meaning = type(section).model_fields[key].description
            assert meaning, f"{name}.{key} has no description"
            yield f"| `{name}.{key}` | `{as_typed(default)}` | {meaning} |"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")

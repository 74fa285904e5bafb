"""Writes the tables of options in docs/settings.md from their definitions."""

import re
from pathlib import Path

from etl.settings import Settings
from etl.settings.options import spelled_default
from etl.settings.sections import in_sections

PAGE = Path(__file__).parents[1] / "docs/settings.md"
MARK = "<!-- `make settings` writes the rest from etl/settings/. -->"


def row(name, schema):
    default, choices = spelled_default(schema), schema.get("enum", ())
    description = re.sub(r"[*\[\]]", r"\\\g<0>", schema["description"])
    if choices:
        description += " One of " + ", ".join(f"`{choice}`" for choice in choices) + "."
    if "array" in schema["type"]:
        description += " May be repeated."
    return f"| `--{name.replace('_', '-')}` | {default and f'`{default}`'} | {description} |"


def page():
    lines, schemas = [PAGE.read_text().partition(MARK)[0] + MARK], Settings.schemas()
    for title, names in in_sections(schemas).items():
        lines += ["", f"## {title}", "", "| Option | Default | Meaning |", "|---|---|---|"]
        lines += [row(name, schemas[name]) for name in names]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page())

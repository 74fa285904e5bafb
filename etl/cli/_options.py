"""Command-line options made from the settings' fields."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import click

from etl.settings import Settings
from etl.settings.config import effective_settings
from etl.settings.options import Options, spelled_default
from etl.settings.sections import in_sections

_METAVARS = {"integer": "INTEGER", "number": "NUMBER"}


def with_options(*groups: type[Options]) -> Callable[[click.Command], click.Command]:
    """Put above `@click.command`; the function takes `**options` and hands them to `settings_from`."""

    def decorate(command: click.Command) -> click.Command:
        command.params += [_flag(name, schema) for group in groups for name, schema in group.schemas().items()]
        command.format_options = partial(_format_options, command)  # type: ignore[method-assign]
        return command

    return decorate


def _format_options(command: click.Command, context: click.Context, formatter: click.HelpFormatter) -> None:
    records = {
        each.name or "": record for each in command.get_params(context) if (record := each.get_help_record(context))
    }
    sections = in_sections(records)
    own = [name for name in records if not any(name in names for names in sections.values())]
    for title, names in ({"Options": own} | sections).items():
        with formatter.section(title):
            formatter.write_dl([records[name] for name in names])


def settings_from(options: Mapping[str, Any]) -> Settings:
    return effective_settings({name: value for name, value in options.items() if value != ()})


def _flag(name: str, schema: Mapping[str, Any]) -> click.Option:
    """It passes text on unchecked, so that a fault gets the same message as from a variable or a Param."""
    flag, json_type, help_text = name.replace("_", "-"), schema["type"][0], schema["description"]
    if json_type == "array":
        help_text += " May be repeated."
    if default := spelled_default(schema):
        help_text += f"  [default: {default}]"
    if json_type == "boolean":
        return click.Option([f"--{flag}/--no-{flag}"], default=None, help=help_text)
    metavar = "|".join(schema.get("enum", ())) or _METAVARS.get(json_type, "TEXT")
    return click.Option([f"--{flag}"], metavar=metavar, multiple=json_type == "array", help=help_text)

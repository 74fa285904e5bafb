"""Command-line options made from the settings' fields."""

from collections.abc import Callable, Mapping
from typing import Any

import click

from etl.settings import Settings
from etl.settings.config import effective_settings
from etl.settings.options import Options

_METAVARS = {"integer": "INTEGER", "number": "NUMBER"}


def with_options(*groups: type[Options]) -> Callable[[click.Command], click.Command]:
    """Put above `@click.command`; the function takes `**options` and hands them to `settings_from`."""

    def decorate(command: click.Command) -> click.Command:
        command.params += [_flag(name, schema) for group in groups for name, schema in group.schemas().items()]
        return command

    return decorate


def settings_from(options: Mapping[str, Any]) -> Settings:
    return effective_settings({name: value for name, value in options.items() if value != ()})


def _flag(name: str, schema: Mapping[str, Any]) -> click.Option:
    """It passes text on unchecked, so that a fault gets the same message as from a variable or a Param."""
    flag, description = name.replace("_", "-"), schema["description"]
    json_type, default = schema["type"][0], schema["default"]
    if json_type == "boolean":
        shown = flag if default else f"no-{flag}"
        return click.Option([f"--{flag}/--no-{flag}"], default=None, help=f"{description}  [default: {shown}]")
    if json_type == "array":
        return click.Option([f"--{flag}"], multiple=True, help=f"{description} May be repeated.")
    metavar = "|".join(schema.get("enum", ())) or _METAVARS.get(json_type, "TEXT")
    shown = f"{default:g}" if isinstance(default, float) else default
    help_text = description if default is None else f"{description}  [default: {shown}]"
    return click.Option([f"--{flag}"], metavar=metavar, help=help_text)

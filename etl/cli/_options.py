"""Command-line options made from the settings' fields."""

from collections.abc import Callable, Mapping
from typing import Any

import click

from etl.settings import Settings
from etl.settings.options import Option, Options
from etl.settings.parsing import parse

_METAVARS: dict[object, str] = {click.IntRange: "INTEGER", click.FloatRange: "NUMBER"}


def with_options(*groups: type[Options]) -> Callable[[click.Command], click.Command]:
    """Put above `@click.command`; the function takes `**options` and hands them to `settings_from`."""

    def decorate(command: click.Command) -> click.Command:
        command.params += [_option(option) for group in groups for option in group.options().values()]
        return command

    return decorate


def settings_from(options: Mapping[str, Any]) -> Settings:
    return parse(Settings, {name: value for name, value in options.items() if value != ()})


def _option(option: Option) -> click.Option:
    """It passes text on unchecked, so that a fault gets the same message as from a variable or a Param."""
    flag = option.name.replace("_", "-")
    if option.type is click.BOOL:
        default = flag if option.default else f"no-{flag}"
        return click.Option([f"--{flag}/--no-{flag}"], default=None, help=f"{option.description}  [default: {default}]")
    if option.is_list:
        return click.Option([f"--{flag}"], multiple=True, help=f"{option.description} May be repeated.")
    choices = "|".join(option.type.choices) if isinstance(option.type, click.Choice) else None
    shown = f"{option.default:g}" if isinstance(option.default, float) else option.default
    return click.Option(
        [f"--{flag}"],
        metavar=choices or _METAVARS.get(type(option.type), "TEXT"),
        help=option.description if option.default is None else f"{option.description}  [default: {shown}]",
    )

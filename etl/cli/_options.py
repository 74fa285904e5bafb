"""Command-line options made from the settings' fields."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, get_args, get_origin

import click
from pydantic.fields import FieldInfo

from etl.settings import Settings
from etl.settings.options import Options
from etl.settings.parsing import parse

_METAVARS: dict[object, str] = {int: "INTEGER", float: "NUMBER"}


def with_options(*groups: type[Options]) -> Callable[[click.Command], click.Command]:
    """Put above `@click.command`; the function takes `**options` and hands them to `settings_from`."""

    def decorate(command: click.Command) -> click.Command:
        command.params += [_option(name, field) for group in groups for name, field in group.model_fields.items()]
        return command

    return decorate


def settings_from(options: Mapping[str, Any]) -> Settings:
    return parse(Settings, {name: value for name, value in options.items() if value != ()})


def _option(name: str, field: FieldInfo) -> click.Option:
    flag = name.replace("_", "-")
    described = field.description or ""
    if field.annotation is bool:
        default = flag if field.default else f"no-{flag}"
        return click.Option([f"--{flag}/--no-{flag}"], default=None, help=f"{described}  [default: {default}]")
    if get_origin(field.annotation) is tuple:
        return click.Option([f"--{flag}"], multiple=True, help=f"{described} May be repeated.")
    is_choice = get_origin(field.annotation) is Literal
    return click.Option(
        [f"--{flag}"],
        metavar="|".join(get_args(field.annotation)) if is_choice else _METAVARS.get(field.annotation, "TEXT"),
        help=described if field.default is None else f"{described}  [default: {field.default}]",
    )

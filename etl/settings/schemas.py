"""The options as JSON Schema, for Airflow's Params."""

from collections.abc import Iterator, Sequence
from typing import Any

import click
import msgspec

from etl.settings import Settings
from etl.settings.options import Option, Options
from etl.settings.parsing import parse


def option_schemas(groups: Sequence[type[Options]]) -> Iterator[tuple[str, Any, dict[str, Any]]]:
    """Each option's name, default and schema. All may be null, which Airflow's form takes to mean optional."""
    defaults = msgspec.json.decode(msgspec.json.encode(parse(Settings, {})))
    for option in (option for group in groups for option in group.options().values()):
        schema: dict[str, Any] = {"type": [*_json_types(option), "null"], "description": option.description}
        if isinstance(option.type, click.Choice):
            schema["enum"] = list(option.type.choices)
        elif isinstance(option.type, click.IntRange | click.FloatRange):
            bounds = {"minimum": option.type.min, "maximum": option.type.max}
            schema |= {key: bound for key, bound in bounds.items() if bound is not None}
        yield option.name, defaults[option.name], schema


def _json_types(option: Option) -> list[str]:
    """One string is a fine list, and a number a fine granularity or threshold."""
    if option.is_list:
        return ["array", "string"]
    if isinstance(option.type, click.IntRange | click.FloatRange):
        return ["integer" if isinstance(option.type, click.IntRange) else "number"]
    if option.name in ("granularity", "gap_threshold"):
        return ["string", "integer"]
    return ["boolean" if option.type is click.BOOL else "string"]

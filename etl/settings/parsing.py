"""Options from what users typed: given values first, then `PAGECUT_` variables, then defaults."""

import os
from collections.abc import Mapping
from typing import TypeVar, get_origin

from pydantic import ValidationError

from etl.errors import PagecutError
from etl.settings.options import Options

Group = TypeVar("Group", bound=Options)


def lines_of(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def parse(group: type[Group], given: Mapping[str, object]) -> Group:
    """A given None means that the user said nothing. Text for an option with several values has one on each line."""
    variables = {name: os.environ.get(f"PAGECUT_{name.upper()}", "").strip() for name in group.model_fields}
    values: dict[str, object] = {name: text for name, text in variables.items() if text}
    values |= {name: value for name, value in given.items() if value is not None}
    for name, field in group.model_fields.items():
        if get_origin(field.annotation) is tuple and isinstance(text := values.get(name), str):
            values[name] = lines_of(text)
    try:
        return group.model_validate(values)
    except ValidationError as error:
        faults = (
            f"option {str(fault['loc'][0]).replace('_', '-') if fault['loc'] else 'values'}: "
            + fault["msg"].removeprefix("Value error, ")
            for fault in error.errors()
        )
        raise PagecutError("; ".join(faults)) from None

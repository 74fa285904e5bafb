"""Options from what users typed: given values first, then `PAGECUT_` variables, then defaults."""

import os
from collections.abc import Mapping
from typing import TypeVar, get_origin

from pydantic import ValidationError

from etl.errors import PagecutError
from etl.settings.options import Options

Group = TypeVar("Group", bound=Options)


def from_environment(group: type[Options]) -> dict[str, object]:
    """An option that takes several values has one on each line of its variable."""
    values: dict[str, object] = {}
    for name, field in group.model_fields.items():
        if text := os.environ.get(f"PAGECUT_{name.upper()}", "").strip():
            several = get_origin(field.annotation) is tuple
            values[name] = [line.strip() for line in text.splitlines() if line.strip()] if several else text
    return values


def parse(group: type[Group], given: Mapping[str, object]) -> Group:
    """A given None means that the user said nothing."""
    try:
        return group.model_validate(from_environment(group) | {k: v for k, v in given.items() if v is not None})
    except ValidationError as error:
        faults = (
            f"option {str(fault['loc'][0]).replace('_', '-') if fault['loc'] else 'values'}: "
            + fault["msg"].removeprefix("Value error, ")
            for fault in error.errors()
        )
        raise PagecutError("; ".join(faults)) from None

"""The base of each group of options. pydantic converts and checks the values, wherever they come from."""

import os
from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, WithJsonSchema

from etl.errors import PagecutError


class OptionError(PagecutError, ValueError):
    def __init__(self, name: str, fault: str) -> None:
        super().__init__(f"option {name.replace('_', '-')}: {fault}")
        self.name, self.fault = name, fault


def lines_of(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def _as_list(given: object) -> object:
    """An empty value is none at all, so that a flag can clear a list."""
    return [each for each in given if each != ""] if isinstance(given, list | tuple) else lines_of(str(given))


Member = TypeVar("Member")
# An option with several values. Text gives one on each line.
Several = Annotated[
    tuple[Member, ...],
    BeforeValidator(_as_list),
    WithJsonSchema({"type": ["array", "string"], "items": {"type": "string"}}),
]


class Options(BaseModel):
    """Each field is at once a flag of `pagecut run`, a DAG Param and a `PAGECUT_` variable.

    So each has a default, and a description that gives its unit.
    """

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True
    )

    def __init__(self, /, **values: Any) -> None:
        """None stands for the default. A wrong name or value raises OptionError."""
        if unknown := values.keys() - type(self).model_fields.keys():
            raise OptionError(min(unknown), "there is no such option")
        try:
            super().__init__(**{name: value for name, value in values.items() if value is not None})
        except ValidationError as error:
            raise _first_fault(error) from None

    @classmethod
    def from_user(cls, given: Mapping[str, object]) -> Self:
        """Given values win over `PAGECUT_` variables, and those over the defaults. None means that none was given."""
        return cls(**variables_for(cls) | {name: value for name, value in given.items() if value is not None})

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> Self:
        """Stored values may include those of other groups, or of other versions."""
        return cls(**{name: value for name, value in stored.items() if name in cls.model_fields})

    def as_stored(self) -> dict[str, Any]:
        """As JSON, with each value spelled as a user would type it."""
        return self.model_dump(mode="json")

    @classmethod
    @cache
    def schemas(cls) -> dict[str, dict[str, Any]]:
        """Each option's JSON Schema, whose `type` is a list. Flags and Params are made from it."""
        return {name: _flattened(schema) for name, schema in cls.model_json_schema()["properties"].items()}


def spelled_default(schema: Mapping[str, Any]) -> str:
    """An option's default, as a user would type it."""
    default = schema["default"]
    if isinstance(default, bool):
        return "on" if default else "off"
    if isinstance(default, list):
        return ", ".join(default)
    return f"{default:g}" if isinstance(default, float) else "" if default is None else str(default)


def variables_for(group: type[Options]) -> dict[str, str]:
    """The options that `PAGECUT_` variables set."""
    values = {name: os.environ.get(f"PAGECUT_{name.upper()}", "").strip() for name in group.schemas()}
    return {name: value for name, value in values.items() if value}


def _flattened(schema: dict[str, Any]) -> dict[str, Any]:
    """An optional field is an `anyOf` of its own type and null; every option may be left out."""
    merged = schema | schema.get("anyOf", [{}])[0]
    types = merged["type"] if isinstance(merged["type"], list) else [merged["type"]]
    return {key: value for key, value in merged.items() if key not in ("anyOf", "title")} | {"type": types}


def _first_fault(error: ValidationError) -> OptionError:
    fault = error.errors()[0]
    name = str(fault["loc"][0])
    if fault["type"] == "value_error":
        return OptionError(name, str(fault["ctx"]["error"]))
    return OptionError(name, fault["msg"].replace("Input should be", f"{fault['input']!r} is not"))

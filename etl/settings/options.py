"""The base of each stage's options. click's types convert and check the values, wherever they come from."""

import math
from collections.abc import Callable, Mapping
from dataclasses import Field, dataclass, field, fields
from functools import cache
from typing import Any, Literal, Self, TypeVar, dataclass_transform, get_args, get_origin

import click

from etl.errors import PagecutError

Default = TypeVar("Default")


class OptionError(PagecutError, ValueError):
    def __init__(self, name: str, fault: str) -> None:
        super().__init__(f"option {name.replace('_', '-')}: {fault}")


def option(default: Default, description: str, check: Callable[[Any], Any] | None = None, **bounds: float) -> Default:
    """`bounds` are those of click's ranges. `check` returns the value in its normal form, or raises ValueError."""
    return field(default=default, metadata={"description": description, "check": check, "bounds": bounds})


class Option:
    def __init__(self, declared: Field[Any]) -> None:
        self.name, self.default, self.description = declared.name, declared.default, declared.metadata["description"]
        self.is_list, self._check = isinstance(declared.default, tuple), declared.metadata["check"]
        kinds, bounds = (declared.type, *get_args(declared.type)), declared.metadata["bounds"]
        self.type: click.ParamType[Any] = click.BOOL if bool in kinds else click.STRING
        if get_origin(declared.type) is Literal:
            self.type = click.Choice(get_args(declared.type))
        elif int in kinds or float in kinds:
            self.type = (click.IntRange if int in kinds else click.FloatRange)(**bounds)

    def convert(self, given: Any) -> Any:
        """Text for an option with several values has one on each line."""
        try:
            if self.is_list:
                value = tuple(map(str, given) if isinstance(given, list | tuple) else lines_of(str(given)))
            elif isinstance(value := self.type.convert(str(given), None, None), float) and not math.isfinite(value):
                raise ValueError(f"{value} is not a number")
            return self._check(value) if self._check else value
        except (click.BadParameter, ValueError) as error:
            raise OptionError(self.name, str(error).removesuffix(".").removesuffix(" range")) from None


@dataclass_transform(frozen_default=True, kw_only_default=True)
@dataclass(frozen=True)
class Options:
    """Each field is at once an option of `pagecut run`, a DAG Param and a `PAGECUT_` variable.

    So a field is a scalar, a Literal or a tuple of strings, with a default and a description that gives its unit.
    """

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, kw_only=True)(cls)

    def __post_init__(self) -> None:
        for name, declared in self.options().items():
            if (given := getattr(self, name)) is not declared.default:
                object.__setattr__(self, name, declared.default if given is None else declared.convert(given))

    @classmethod
    @cache
    def options(cls) -> dict[str, Option]:
        return {declared.name: Option(declared) for declared in fields(cls)}

    @classmethod
    def given(cls, values: Mapping[str, Any]) -> Self:
        """From a user, who may have misspelled a name."""
        if unknown := values.keys() - cls.options().keys():
            raise OptionError(min(unknown), "there is no such option")
        return cls(**values)

    @classmethod
    def among(cls, values: Mapping[str, Any]) -> Self:
        """From values that may include those of other groups, or of other versions."""
        return cls(**{name: values[name] for name in cls.options() if name in values})


def lines_of(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]

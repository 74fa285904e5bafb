"""Options from what users typed: given values first, then `PAGECUT_` variables, then defaults."""

import os
from collections.abc import Mapping
from typing import TypeVar

from etl.settings.options import Options

Group = TypeVar("Group", bound=Options)


def parse(group: type[Group], given: Mapping[str, object]) -> Group:
    """A given None means that the user said nothing."""
    variables = {name: os.environ.get(f"PAGECUT_{name.upper()}", "").strip() or None for name in group.options()}
    return group.given(variables | {name: value for name, value in given.items() if value is not None})

"""The base of each stage's options."""

from pydantic import BaseModel, ConfigDict


class Options(BaseModel):
    """Each field is at once an option of `pagecut run`, a DAG Param and a `PAGECUT_` variable.

    So a field is a scalar, a Literal or a tuple of strings, with a default and a description that gives its unit.
    """

    model_config = ConfigDict(
        frozen=True, extra="forbid", defer_build=True, coerce_numbers_to_str=True, hide_input_in_errors=True
    )

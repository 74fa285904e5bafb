"""The options as JSON Schema, for Airflow's Params."""

from collections.abc import Iterator, Sequence
from typing import Any

from etl.settings import Settings
from etl.settings.options import Options
from etl.settings.parsing import parse


def option_schemas(groups: Sequence[type[Options]]) -> Iterator[tuple[str, Any, dict[str, Any]]]:
    """Each option's name, default and schema. All may be null, which Airflow's form takes to mean optional."""
    defaults = parse(Settings, {}).model_dump(mode="json")
    properties = Settings.model_json_schema()["properties"]
    for name in (name for group in groups for name in group.model_fields):
        described = properties[name]
        schema = described.get("anyOf", [described])[0]
        # A whole number is a fine granularity, one string a fine list, and a bare date a fine moment.
        also = {"string": ["integer"] if name == "granularity" else [], "array": ["string"]}.get(schema["type"], [])
        kept = {key: schema[key] for key in ("enum", "minimum", "maximum") if key in schema}
        yield (
            name,
            defaults[name],
            kept | {"type": [schema["type"], *also, "null"], "description": described["description"]},
        )

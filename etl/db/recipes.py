"""Recipes: all that decides a page's result besides its capture, which is the version, the model and the options."""

import json
from collections.abc import Mapping

from sqlalchemy import Connection, select
from sqlalchemy.dialects.postgresql import insert

from etl import __version__
from etl.db.tables import recipes
from etl.keys import key_of
from etl.settings import RECIPE_GROUPS
from etl.settings.recipe import RenderOptions


def recipe_id(connection: Connection, settings: Mapping[str, object], model: str) -> int:
    """Find the recipe, or add it. `settings` are in the form in which they are stored."""
    deciding = {name: settings[name] for group in RECIPE_GROUPS for name in group.model_fields}
    digest = key_of(f"{__version__} {model} {json.dumps(deciding, sort_keys=True)}")
    find = select(recipes.c.recipe_id).where(recipes.c.digest == digest)
    if connection.scalar(find) is None:  # an insert that conflicts would use up an id
        row = {"digest": digest, "version": __version__, "model": model, "settings": deciding}
        connection.execute(insert(recipes).values(row).on_conflict_do_nothing())
    return int(connection.execute(find).scalar_one())


def reextraction_recipes(connection: Connection, own_id: int) -> dict[int, int]:
    """For each known recipe, the one that replaces it: the run's own, but rendered as its layouts were."""
    known = {row.recipe_id: row for row in connection.execute(select(recipes).order_by(recipes.c.recipe_id))}
    own = known[own_id]
    replacements = {}
    for old_id, old in known.items():
        rendering = {name: value for name, value in old.settings.items() if name in RenderOptions.model_fields}
        replacements[old_id] = recipe_id(connection, own.settings | rendering, own.model)
    return replacements

"""The recipes of a re-extraction."""

from etl.settings.render import RenderOptions
from etl.store.connection import Connection
from etl.store.runs import Run, recipe_id


def reextraction_recipes(connection: Connection, run: Run) -> dict[int, int]:
    """For each known recipe, the one that replaces it: the run's own, but rendered as its layouts were."""
    recipes = {row.recipe_id: row for row in connection.rows("SELECT * FROM recipes ORDER BY recipe_id")}
    own = recipes[run.recipe_id]
    return {
        old_id: recipe_id(
            connection,
            own.settings | {name: old.settings[name] for name in RenderOptions.options() if name in old.settings},
            own.model,
        )
        for old_id, old in recipes.items()
    }

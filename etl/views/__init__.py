"""HTML views. Each is one file that loads nothing and runs no script, and page text in it is always escaped."""

from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from etl.views.drawing import drawing


@cache
def environment(*folders: Path) -> Environment:
    """Templates in `folders` can extend base.html and import the macros of blocks.html."""
    made = Environment(
        loader=FileSystemLoader([*folders, Path(__file__).with_name("templates")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    made.globals["drawing"] = drawing
    return made

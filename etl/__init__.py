"""pagecut: web pages in, blocks and body text out. Importing it loads nothing else."""

from typing import TYPE_CHECKING, Any

__all__ = ["extract_page"]
__version__ = "0.2.0"

if TYPE_CHECKING:
    from etl.api import extract_page


def __getattr__(name: str) -> Any:
    if name in __all__:
        from etl import api

        return getattr(api, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

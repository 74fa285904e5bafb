"""pagecut: web pages in, blocks and body text out. Importing it loads nothing else, as Airflow parses DAGs often."""

import logging
from typing import TYPE_CHECKING, Any

__all__ = ["extract_page"]
__version__ = "0.2.0"

logging.getLogger(__name__).addHandler(logging.NullHandler())  # the program that uses pagecut says where logs go

if TYPE_CHECKING:
    from etl.runners.single_page import extract_page


def __getattr__(name: str) -> Any:
    if name in __all__:
        from etl.runners import single_page

        return getattr(single_page, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

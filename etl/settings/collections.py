"""Which collection is being worked on. Each has a schema of its own, and a folder of its own in the store."""

import os
import re
from contextvars import ContextVar

from etl.errors import PagecutError

DEFAULT = "default"
SHARED_SCHEMA = "pagecut"  # the default collection's, which also holds the hosts' politeness for all

_NAME = re.compile(r"[a-z][a-z0-9_-]{0,39}")
_chosen: ContextVar[str | None] = ContextVar("collection", default=None)


def checked_name(name: str) -> str:
    if not _NAME.fullmatch(name):
        raise PagecutError(
            f"{name!r} cannot name a collection: use up to 40 of a-z, 0-9, - and _, and begin with a letter"
        )
    return name


def choose_collection(name: str | None) -> None:
    """For this thread or request, and the processes that it forks. None leaves it to `PAGECUT_COLLECTION`."""
    _chosen.set(name and checked_name(name))


def current_collection() -> str:
    return _chosen.get() or checked_name(os.environ.get("PAGECUT_COLLECTION", "").strip() or DEFAULT)


def schema_of(name: str) -> str:
    return SHARED_SCHEMA if name == DEFAULT else f"{SHARED_SCHEMA}_{name.replace('-', '_')}"


def current_schema() -> str:
    return schema_of(current_collection())


def collection_flag() -> str:
    """What a command that is shown to the user needs, to work on the current collection."""
    return "" if current_collection() == DEFAULT else f" --collection {current_collection()}"

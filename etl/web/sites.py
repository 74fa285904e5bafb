"""Whether two URLs belong to one site."""

from urllib.parse import urlsplit

from etl.web.suffixes import registered_name
from etl.web.urls import origin_of


def is_same_site(url: str, other: str) -> bool:
    """Whether they have one origin, or origins that differ only in the subdomain of a registered name."""
    origins = origin_of(url), origin_of(other)
    if not all(origins):
        return False
    return origins[0] == origins[1] or _scheme_name_and_port(origins[0]) == _scheme_name_and_port(origins[1])


def _scheme_name_and_port(origin: str) -> tuple[str, str, int | None] | str:
    try:
        parts = urlsplit(origin)
        registered = registered_name(parts.hostname or "")
        return (parts.scheme, registered, parts.port) if registered else origin
    except ValueError:
        return origin

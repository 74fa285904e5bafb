"""Whether two URLs belong to one site."""

from functools import cache
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from etl.web.urls import origin_of

if TYPE_CHECKING:
    from tldextract import TLDExtract


def is_same_site(url: str, other: str) -> bool:
    """Whether they have one origin, or origins that differ only in the subdomain of a registered name."""
    origins = origin_of(url), origin_of(other)
    if not all(origins):
        return False
    return origins[0] == origins[1] or _site_of(origins[0]) == _site_of(origins[1])


def _site_of(origin: str) -> tuple[str, str, int | None] | str:
    try:
        parts = urlsplit(origin)
        registered = _suffix_list()(parts.hostname or "").top_domain_under_public_suffix
        return (parts.scheme, registered, parts.port) if registered else origin
    except ValueError:
        return origin


@cache
def _suffix_list() -> "TLDExtract":
    """The bundled list, with hosts such as github.io whose subdomains have different owners. Few pages need it."""
    from tldextract import TLDExtract

    return TLDExtract(suffix_list_urls=(), cache_dir=None, include_psl_private_domains=True)

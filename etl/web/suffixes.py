"""The Public Suffix List, as tldextract bundles it: nothing is downloaded."""

from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tldextract import TLDExtract


@cache
def suffix_list() -> "TLDExtract":
    from tldextract import TLDExtract  # it brings an HTTP client, and few runs need it

    return TLDExtract(suffix_list_urls=(), cache_dir=None)


def is_public_suffix(host: str) -> bool:
    """Such as co.uk, or github.io, under which anyone may have a site."""
    parts = suffix_list()(host, include_psl_private_domains=True)
    return bool(parts.suffix) and not parts.domain


def registered_name(host: str) -> str:
    """Such as example.co.uk, or name.github.io. Empty for an address or a name under no known suffix."""
    return suffix_list()(host, include_psl_private_domains=True).top_domain_under_public_suffix

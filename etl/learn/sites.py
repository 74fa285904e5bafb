"""Pages grouped by site, so that no model is scored on a site that it learned from."""

from zlib import crc32

from etl.web.suffixes import suffix_list
from etl.web.urls import host_of

# No training page takes anything from another group. Folds and halves are made of whole groups.
GROUPS = 8


def site_of(url: str) -> str:
    """Return the registered name without its suffix, so that example.com and example.de are one site.

    Under a suffix that nobody registers, such as `.example`, `manual-ja` and `manual-ko` are one site too.
    """
    parts = suffix_list()(host_of(url))
    if parts.suffix:
        return parts.domain
    return parts.subdomain.removeprefix("www-").partition("-")[0] or parts.domain or url


def group_of(site: str) -> int:
    """Return the site's group, from 0 to GROUPS - 1, the same in every process."""
    return crc32(site.encode()) % GROUPS

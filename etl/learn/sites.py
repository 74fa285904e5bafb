"""Pages grouped by site, so that no model is scored on a site that it learned from."""

from zlib import crc32

from etl.web.suffixes import suffix_list
from etl.web.urls import host_of


def site_of(url: str) -> str:
    """Return the registered name without its suffix, so that example.com and example.de are one site.

    Under a suffix that nobody registers, such as `.example`, `manual-ja` and `manual-ko` are one site too.
    """
    parts = suffix_list()(host_of(url))
    return parts.domain if parts.suffix else (parts.subdomain.partition("-")[0] or parts.domain or url)


def fold_of(site: str, folds: int) -> int:
    """Return the site's fold of a cross-validation, from 0 to `folds` - 1, the same in every process."""
    return crc32(site.encode()) % folds

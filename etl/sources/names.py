"""What a file's name says of its kind."""

import re

from etl.records.archive import ArchiveKind

_NAMES: dict[ArchiveKind, re.Pattern[str]] = {
    "archive": re.compile(r"\.w?arc(\.gz)?(\.open)?$", re.IGNORECASE),
    "html": re.compile(r"\.[sx]?html?(\.gz)?$", re.IGNORECASE),
    "mhtml": re.compile(r"\.mht(ml)?$", re.IGNORECASE),
}
LIST_NAME = re.compile(r"\.(txt|csv|tsv|list|xml|rss|atom)(\.gz)?$", re.IGNORECASE)
# URLs that are surely meant as a sitemap or feed, and those that may well be.
_LISTING_URL = re.compile(r"(?:/[^/]*(?:sitemap|feed|rss|atom)[^/]*\.(?:xml|txt)|\.rss|\.atom)(?:\.gz)?$", re.I)
_LIKELY_LISTING_URL = re.compile(r"[/=?&](?:sitemaps?|feeds?|rss2?|atom|urls)(?:\.\w+)?(?:$|[/=?&])", re.I)
RESOURCE_NAME = re.compile(r"\.(css|m?js|json|png|jpe?g|gif|webp|avif|svg|ico|woff2?|[ot]tf|eot|cdxj?)(\.gz)?$", re.I)
# Browsers name a saved page's folder in the user's language: page_files, page-Dateien, page_fichiers, page.files.
SAVED_FOLDER = re.compile(r"(.+)[_.-](files|Dateien|fichiers|archivos|arquivos|bestanden|pliki|filer|file|soubory)$")


def kind_by_name(location: str) -> ArchiveKind | None:
    return next((kind for kind, pattern in _NAMES.items() if pattern.search(location)), None)


def is_archive_name(name: str) -> bool:
    return kind_by_name(name) == "archive" or name.lower().endswith(".wacz")


def is_listing_name(url: str) -> bool:
    """Whether HTML at this URL can only be a stand-in for a sitemap or feed."""
    return bool(_LISTING_URL.search(url.partition("?")[0]))


def may_be_listing_name(url: str) -> bool:
    return is_listing_name(url) or bool(LIST_NAME.search(url.partition("?")[0]) or _LIKELY_LISTING_URL.search(url))

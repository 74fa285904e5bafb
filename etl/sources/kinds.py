"""What a file is: by its first bytes, and by its name where those are not read or do not tell."""

import re
from typing import Literal

from etl.sources.framing import starts_record
from etl.sources.members import GZIP_MAGIC, GzipMember, is_zstd, members_of_archive
from etl.sources.streams import Stream
from etl.web.media import is_html

# A package is a WACZ, zip or tar of other files. `paths` names archives, as Common Crawl's warc.paths.gz does.
FileKind = Literal["archive", "html", "mhtml", "package", "paths", "list", "resource"]

_NAMES: dict[FileKind, str] = {
    "archive": r"\.(w?arc|wet|wat)(\.gz|\.zstd?)?(\.open)?",
    "html": r"\.[sx]?html?(\.gz)?",
    "mhtml": r"\.mht(ml)?(\.gz)?",
    "package": r"\.(wacz|zip|tgz|tar(\.(gz|bz2|xz|zst))?)",
    "paths": r"\.paths(\.gz)?",
    "list": r"\.(txt|csv|tsv|list|xml|rss|atom|xlsx|jsonl|ndjson|parquet|md|markdown)(\.gz)?",
    "resource": r"\.(css|m?js|json|png|jpe?g|gif|webp|avif|svg|ico|woff2?|[ot]tf|eot|cdxj?|idx)(\.gz)?",
}
_BY_NAME = re.compile("|".join(f"(?P<{kind}>{name})$" for kind, name in _NAMES.items()), re.IGNORECASE)
_MHTML_START = re.compile(rb"^content-type:\s*multipart/related", re.IGNORECASE | re.MULTILINE)
_OFFICE_PARTS = re.compile(rb"\[Content_Types\]\.xml|_rels/|docProps/|xl/|mimetype")
_SNIFFED_BYTES = 8192
# URLs that are surely meant as a sitemap or feed, and those that may well be.
_LISTING_URL = re.compile(r"(?:/[^/]*(?:sitemap|feed|rss|atom)[^/]*\.(?:xml|txt|json)|\.rss|\.atom)(?:\.gz)?$", re.I)
_LIKELY_LISTING_URL = re.compile(r"[/=?&](?:sitemaps?|feeds?|rss2?|atom|urls)(?:\.\w+)?(?:$|[/=?&])", re.I)
# Browsers name a saved page's folder in the user's language: page_files, page-Dateien, page_fichiers, page.files.
SAVED_FOLDER = re.compile(r"(.+)[_.-](files|Dateien|fichiers|archivos|arquivos|bestanden|pliki|filer|file|soubory)$")


def kind_by_name(name: str) -> FileKind | None:
    found = _BY_NAME.search(name.partition("?")[0] if name.startswith("http") else name)
    return next((kind for kind in _NAMES if found and found[kind]), None)


def kind_by_content(stream: Stream) -> FileKind | None:
    """None for what may be a list, or anything else."""
    start = first_bytes(stream)
    if starts_record(start) or (is_zstd(start) and members_of_archive(stream)):
        return "archive"
    is_zip = start.startswith(b"PK\x03\x04") and not _OFFICE_PARTS.match(start, 30)
    if is_zip or start[257:262] == b"ustar":
        return "package"
    if is_html(None, start):
        return "html"
    return "mhtml" if _MHTML_START.search(start) else None


def first_bytes(stream: Stream) -> bytes:
    """Unpacked, if they are gzip."""
    start = stream.read_at(0, _SNIFFED_BYTES)
    return GzipMember(stream, 0).read_at(0, _SNIFFED_BYTES) if start.startswith(GZIP_MAGIC) else start


def holds_archives(name: str) -> bool:
    """Whether a URL is read as a file, by range, and not fetched as a page or a listing."""
    return kind_by_name(name) in ("archive", "paths") or name.partition("?")[0].lower().endswith(".wacz")


def is_listing_name(url: str) -> bool:
    """Whether HTML at this URL can only be a stand-in for a sitemap or feed."""
    return bool(_LISTING_URL.search(url.partition("?")[0]))


def may_be_listing_name(url: str) -> bool:
    return is_listing_name(url) or kind_by_name(url) == "list" or bool(_LIKELY_LISTING_URL.search(url))

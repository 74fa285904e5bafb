"""The URLs of a list, sitemap or feed, whichever it turns out to be."""

import gzip
import io
import zlib
from collections.abc import Callable, Iterator

from etl.errors import PagecutError, PageError
from etl.records.capture import Resource
from etl.records.fetching import ListedUrl
from etl.sources.sitemaps import root_name, xml_entries
from etl.sources.url_lists import list_entries
from etl.web.charset import decode
from etl.web.media import is_html
from etl.web.urls import masked_source, normal_form

_UNPACKED_BYTES = 256 << 20
_NESTED_INDEXES = 4
_MOST_SITEMAPS = 50_000  # under one source; the protocol's limit for one index
_SNIFFED_CHARACTERS = 1 << 16


def listed_urls(source: str, content: bytes, download: Callable[[str], Resource]) -> Iterator[ListedUrl]:
    """Raises PagecutError if the content is no listing. A bad line or child sitemap is an entry with a fault."""
    seen = {normal_form(source)}
    source = masked_source(source)

    def entries(name: str, text: str, depth: int) -> Iterator[ListedUrl]:
        root = root_name(text)
        for entry in xml_entries(name, text, root) if root else list_entries(name, text):
            if root != "sitemapindex" or entry.fault:
                yield entry
            elif normal_form(entry.url) not in seen:
                seen.add(normal_form(entry.url))
                child = masked_source(entry.url)
                try:
                    if depth == _NESTED_INDEXES or len(seen) > _MOST_SITEMAPS + 1:
                        raise PageError(f"past {_NESTED_INDEXES} nested indexes or {_MOST_SITEMAPS:,} sitemaps")
                    yield from entries(child, _text(child, download(entry.url).body), depth + 1)
                except (PageError, PagecutError) as error:
                    yield ListedUrl(name, child, f"sitemap unread: {error}")

    return entries(source, _text(source, content), 0)


def is_listing(resource: Resource) -> bool:
    """By its content, since servers give sitemaps and lists every type, text/html too."""
    try:
        start = _text(resource.url, resource.body if _is_gzip(resource.body) else resource.body[:_SNIFFED_CHARACTERS])
        if root_name(start):
            return True
        if is_html(resource.content_type, resource.body) and not start.lstrip().lower().startswith("http"):
            return False
        return any(not entry.fault for entry in list_entries(resource.url, start[:_SNIFFED_CHARACTERS]))
    except PagecutError:
        return False


def is_sitemap_or_feed(source: str, content: bytes) -> bool:
    """As against a list, which its user edits."""
    return bool(root_name(_text(source, content)))


def _is_gzip(content: bytes) -> bool:
    return content.startswith(b"\x1f\x8b")


def _text(source: str, content: bytes) -> str:
    if _is_gzip(content):
        try:
            content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(_UNPACKED_BYTES + 1)
        except (EOFError, gzip.BadGzipFile, zlib.error):
            raise PagecutError(f"{source} is a damaged gzip file") from None
        if len(content) > _UNPACKED_BYTES:
            raise PagecutError(f"{source} is too large: over {_UNPACKED_BYTES:,} bytes when unpacked")
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise PagecutError(f"{source} is a ZIP or Office file, not a list of URLs; save the list as CSV or text")
    text = decode(content)
    is_markup = text.lstrip().startswith(("<!", "<?", "<html")) and not root_name(text)
    if is_markup or text.startswith(("%PDF-", "{")) or text.count("\0", 0, 1024) > 3:
        raise PagecutError(f"{source} is not a list of URLs, a sitemap or a feed")
    return text

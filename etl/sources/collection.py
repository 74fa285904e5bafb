"""Reads pages out of a collection of archives, with their resources and a revisit's original from any of its files."""

from collections import OrderedDict
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from datetime import datetime

from etl.locations import UnreadableError, reading
from etl.records.archive import Archive, Entry
from etl.records.capture import Capture, PageError, Resource
from etl.sources.index import Index
from etl.sources.saved_pages import saved_page
from etl.sources.warc_files import WarcFile
from etl.web.charset import decode
from etl.web.media import is_html
from etl.web.urls import MOST_REDIRECTS, url_key

_OPEN_FILES = 16
_CACHED_BYTES = 32 * 2**20


class SkippedError(PageError):
    """A record turns out to hold no page."""


def scan(archive: Archive) -> Iterator[Entry]:
    with reading(archive.name):
        if archive.kind == "archive":
            with closing(WarcFile(archive)) as file:
                yield from file.entries()
        else:
            try:
                yield saved_page(archive)[0]
            except PageError as error:
                yield Entry(archive, 0, 0, "damage", damage=str(error))


class CollectionReader:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._files: OrderedDict[Archive, WarcFile] = OrderedDict()
        self._cache: dict[Entry, Resource] = {}
        self._cached_bytes = 0

    def close(self) -> None:
        while self._files:
            self._files.popitem()[1].close()

    def capture(self, entry: Entry) -> Capture:
        assert entry.url and entry.captured_at
        try:
            if entry.archive.kind == "archive":
                page = self._content(entry)
                return Capture(entry.url, _text(page), _ResourcesNear(self, entry.captured_at), entry.captured_at)
            with reading(entry.archive.name):
                _, page, resources = saved_page(entry.archive)
            return Capture(page.url, _text(page), resources, entry.captured_at)
        except UnreadableError as error:
            raise PageError(f"unreadable file: {error}") from None

    def resources(self, urls: Collection[str], moment: datetime) -> dict[str, Resource]:
        found, wanted = {}, {url: url_key(url) for url in urls}
        for _ in range(MOST_REDIRECTS):
            entries = self._index.nearest(set(wanted.values()), moment) if wanted else {}
            asked, wanted = wanted, {}
            for url, key in asked.items():
                if (entry := entries.get(key)) and entry.is_redirect:
                    wanted[url] = url_key(entry.target or "")
                elif entry:
                    try:
                        with suppress(PageError):
                            found[url] = self._cached(entry)
                    except UnreadableError:
                        wanted[url] = key  # another file may hold it too
        return found

    def _cached(self, entry: Entry) -> Resource:
        if entry not in self._cache:
            if self._cached_bytes > _CACHED_BYTES:
                self._cache, self._cached_bytes = {}, 0
            self._cache[entry] = self._content(entry)
            self._cached_bytes += len(self._cache[entry].body)
        return self._cache[entry]

    def _content(self, entry: Entry) -> Resource:
        if entry.kind == "content":
            return self._read(entry)
        while original := self._original(entry):
            with suppress(UnreadableError):
                return replace(self._read(original), url=entry.url or "")
        raise PageError("original missing: no indexed file holds the content that this revisit repeats")

    def _original(self, revisit: Entry) -> Entry | None:
        assert revisit.url and revisit.captured_at
        key = url_key(revisit.target or revisit.url)
        if revisit.payload_digest and (same := self._index.with_digest(revisit.payload_digest, key)):
            return same
        last = self._index.last_content(key, revisit.target_date or revisit.captured_at)
        if last is None or last.captured_at is None:
            return None
        if revisit.target_date:  # an earlier capture than the one named is another version
            return last if (revisit.target_date - last.captured_at).total_seconds() < 1 else None
        # The digest of a 304 may be that of its own empty body; any other that differs means another version.
        comparable = revisit.http_status != 304 and revisit.payload_digest and last.payload_digest
        return None if comparable else last

    def _read(self, entry: Entry) -> Resource:
        archive = entry.archive
        try:
            with reading(archive.name):
                if archive not in self._files:
                    if len(self._files) >= _OPEN_FILES:
                        self._files.popitem(last=False)[1].close()
                    self._files[archive] = WarcFile(archive)
                self._files.move_to_end(archive)
                return self._files[archive].read(entry)
        except UnreadableError:
            self._index.unreadable.add(archive)
            raise


def _text(page: Resource) -> str:
    if not is_html(page.content_type, page.body) and page.body.strip():
        raise SkippedError(f"not HTML: {page.content_type or 'no type'}")
    return decode(page.body, page.content_type)


@dataclass(frozen=True, slots=True)
class _ResourcesNear:
    reader: CollectionReader
    moment: datetime

    def get(self, urls: Collection[str], *, fetch: bool = False, cors: bool = False) -> Mapping[str, Resource]:
        return self.reader.resources(urls, self.moment)

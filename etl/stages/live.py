"""Captures of pages that were just fetched: out of their chunk's WARC, and from the web for what it lacks."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import BinaryIO

from etl.fetch.fetcher import Fetcher
from etl.records.archive import Archive
from etl.records.capture import Capture, PageError, Resource, Resources
from etl.sources.collection import CollectionReader, scan
from etl.sources.index import MemoryIndex


class LiveChunk:
    def __init__(self, warc_location: str, fetcher: Fetcher, companion: BinaryIO) -> None:
        self._entries = {entry.record_offset: entry for entry in scan(Archive(warc_location))}
        self._reader = CollectionReader(MemoryIndex(self._entries.values()))
        self._fetcher, self._companion = fetcher, companion

    def close(self) -> None:
        self._reader.close()

    def capture(self, record_offset: int | None) -> Capture:
        assert record_offset is not None
        entry = self._entries[record_offset]
        if entry.damage:
            raise PageError(entry.damage)
        capture = self._reader.capture(entry)
        return replace(capture, resources=_CapturedOrFetched(capture.resources, self._fetcher, self._companion))


@dataclass(frozen=True, slots=True)
class _CapturedOrFetched:
    captured: Resources
    fetcher: Fetcher
    companion: BinaryIO

    def get(self, urls: Collection[str], *, fetch: bool = False) -> Mapping[str, Resource]:
        found = dict(self.captured.get(urls))
        if fetch and (lacking := [url for url in urls if url not in found]):
            found |= self.fetcher.resources(lacking, self.companion)
        return found

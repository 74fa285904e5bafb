"""Captures of pages that were just fetched: out of their chunk's WARC, and from the web for what it lacks."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import BinaryIO

from etl.fetch.fetcher import Fetcher
from etl.fetch.guard import Initiator
from etl.records.archive import Archive
from etl.records.capture import Capture, PageError, Resource, Resources
from etl.records.fetching import AddressSpace
from etl.sources.collection import CollectionReader, scan
from etl.sources.index import MemoryIndex
from etl.web.urls import origin_of


class LiveChunk:
    def __init__(self, warc_location: str, fetcher: Fetcher, companion: BinaryIO) -> None:
        self._entries = {entry.record_offset: entry for entry in scan(Archive(warc_location))}
        self._reader = CollectionReader(MemoryIndex(self._entries.values()))
        self._fetcher, self._companion = fetcher, companion

    def close(self) -> None:
        self._reader.close()

    def capture(self, record_offset: int | None, address_space: AddressSpace) -> Capture:
        assert record_offset is not None
        entry = self._entries[record_offset]
        if entry.damage:
            raise PageError(entry.damage)
        capture = self._reader.capture(entry)
        initiator = Initiator(origin_of(capture.url), address_space)
        resources = _CapturedOrFetched(capture.resources, self._fetcher, self._companion, initiator)
        return replace(capture, resources=resources)


@dataclass(frozen=True, slots=True)
class _CapturedOrFetched:
    captured: Resources
    fetcher: Fetcher
    companion: BinaryIO
    initiator: Initiator

    def get(self, urls: Collection[str], *, fetch: bool = False, cors: bool = False) -> Mapping[str, Resource]:
        captured = self.captured.get(urls)
        if not fetch:
            return captured
        # The WARC also holds what other pages were given, with their passwords and from their networks.
        is_own = self.initiator.owns
        found = {url: resource for url, resource in captured.items() if is_own(url) and is_own(resource.url)}
        if lacking := [url for url in urls if url not in found]:
            found |= self.fetcher.resources(lacking, self.companion, self.initiator, cors=cors)
        return found

"""Lookups among the records of a collection, and their form for a few files in memory."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from datetime import datetime
from typing import Protocol
from uuid import UUID

from etl.records.archive import Archive, Entry
from etl.web.urls import url_key


class Index(Protocol):
    """Lookups among a collection's records. Each leaves out the files in `unreadable`."""

    unreadable: set[Archive]

    def nearest(self, keys: Collection[UUID], moment: datetime) -> Mapping[UUID, Entry]:
        """For each URL, its success or redirect that is nearest in time."""

    def with_digest(self, digest: str, key: UUID) -> Entry | None:
        """A record that holds this payload, of this URL if there is one."""

    def last_content(self, key: UUID, moment: datetime) -> Entry | None:
        """The URL's last success that holds its payload, at or before `moment`."""


class MemoryIndex:
    """For a few files that are read without a database."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        self.unreadable: set[Archive] = set()
        self._by_url: dict[UUID, list[Entry]] = defaultdict(list)
        self._by_digest: dict[str | None, Entry] = {}
        for entry in entries:
            if entry.url and (entry.is_success or entry.is_redirect):
                self._by_url[url_key(entry.url)].append(entry)
                if entry.kind == "content":
                    self._by_digest.setdefault(entry.payload_digest, entry)

    def nearest(self, keys: Collection[UUID], moment: datetime) -> Mapping[UUID, Entry]:
        return {
            key: min(entries, key=lambda entry: abs((entry.captured_at or moment) - moment))
            for key in keys
            if (entries := self._readable(self._by_url.get(key, [])))
        }

    def with_digest(self, digest: str, key: UUID) -> Entry | None:
        return next(iter(self._readable([self._by_digest[digest]] if digest in self._by_digest else [])), None)

    def last_content(self, key: UUID, moment: datetime) -> Entry | None:
        contents = (e for e in self._readable(self._by_url.get(key, [])) if e.kind == "content" and e.is_success)
        earlier = {entry.captured_at: entry for entry in contents if entry.captured_at and entry.captured_at <= moment}
        return earlier[max(earlier)] if earlier else None

    def _readable(self, entries: list[Entry]) -> list[Entry]:
        return [entry for entry in entries if entry.archive not in self.unreadable]

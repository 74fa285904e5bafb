"""Which record stands for a URL at a moment. The rules are the same in the database and in memory."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime, timedelta
from itertools import count, takewhile
from uuid import UUID

from etl.records.archive import Archive, Catalog, Entry, RecordTest, holds_payload, is_usable
from etl.web.urls import url_key

_DATE_PRECISION = timedelta(seconds=1)  # a revisit may name its original's date without the fraction


class ArchiveLookup:
    def __init__(self, catalog: Catalog) -> None:
        self.unreadable: set[Archive] = set()  # files to look past
        self._catalog = catalog

    def nearest(self, url_keys: Collection[UUID], moment: datetime, test: RecordTest = is_usable) -> dict[UUID, Entry]:
        """For each URL, its success or redirect that is nearest in time."""

        def distance(entry: Entry) -> tuple[timedelta, datetime, int | None]:
            # Within one second a success comes before a redirect, which may lead back to the same URL.
            return abs(_time_of(entry) - moment), _time_of(entry), entry.http_status

        candidates = defaultdict(list)
        for key, entry in self._catalog.around(url_keys, moment, test, self.unreadable):
            candidates[key].append(entry)
        return {key: min(entries, key=distance) for key, entries in candidates.items()}

    def original(self, revisit: Entry) -> Entry | None:
        """The record that holds the content which a revisit repeats."""
        key = url_key(revisit.target or revisit.url or "")
        if revisit.payload_digest and (same := self._catalog.with_digest(revisit.payload_digest, key, self.unreadable)):
            return next((entry for its_key, entry in same if its_key == key), same[0][1])
        last = self._last_content(key, revisit.target_date or _time_of(revisit))
        if last is None:
            return None
        if revisit.target_date:  # an earlier capture than the one named is another version
            return last if revisit.target_date - _time_of(last) < _DATE_PRECISION else None
        # The digest of a 304 may be that of its own empty body; any other that differs means another version.
        digests_differ = revisit.http_status != 304 and revisit.payload_digest and last.payload_digest
        return None if digests_differ else last

    def continuations(self, first: Entry) -> list[Entry]:
        """A record's further segments in order, up to the first that is missing."""
        found = self._catalog.continuations(url_key(first.url or ""), first.record_id, self.unreadable)
        by_number = {entry.segment: entry for entry in found}
        return [by_number[number] for number in takewhile(by_number.__contains__, count(2))]

    def _last_content(self, key: UUID, moment: datetime) -> Entry | None:
        candidates = self._catalog.around([key], moment, holds_payload, self.unreadable)
        earlier = [entry for _, entry in candidates if _time_of(entry) <= moment]
        return min(earlier, key=lambda entry: (moment - _time_of(entry), entry.http_status), default=None)


class MemoryCatalog:
    """For a few files that are read without a database."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        self._by_url: dict[UUID, list[Entry]] = defaultdict(list)
        self._by_digest: dict[str | None, list[tuple[UUID, Entry]]] = defaultdict(list)
        for entry in entries:
            if entry.url and entry.kind != "damage":
                key = url_key(entry.url)
                self._by_url[key].append(entry)
                if holds_payload(entry):
                    self._by_digest[entry.payload_digest].append((key, entry))

    def around(
        self, url_keys: Collection[UUID], moment: datetime, test: RecordTest, unreadable: Collection[Archive]
    ) -> list[tuple[UUID, Entry]]:
        of_urls = ((key, entry) for key in url_keys for entry in self._by_url.get(key, ()))
        return [(key, entry) for key, entry in of_urls if test(entry) and entry.archive not in unreadable]

    def continuations(self, url_key: UUID, record_id: str, unreadable: Collection[Archive]) -> list[Entry]:
        of_url = (entry for entry in self._by_url.get(url_key, ()) if entry.archive not in unreadable)
        return [entry for entry in of_url if entry.kind == "continuation" and entry.target == record_id]

    def with_digest(self, digest: str, url_key: UUID, unreadable: Collection[Archive]) -> list[tuple[UUID, Entry]]:
        return [(key, entry) for key, entry in self._by_digest.get(digest, ()) if entry.archive not in unreadable]


def _time_of(entry: Entry) -> datetime:
    assert entry.captured_at, "only damage has no time"
    return entry.captured_at

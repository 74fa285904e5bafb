"""The index of archives in PostgreSQL."""

from collections.abc import Collection, Iterable, Mapping
from datetime import datetime
from uuid import UUID

from etl.keys import key_of
from etl.records.archive import Archive, Entry
from etl.store.connection import Connection, Row
from etl.store.copying import copy_rows
from etl.store.database import transaction
from etl.web.urls import host_of, url_key

_ENTRY_COLUMNS = [name for name in Entry.__slots__ if name != "archive"]
ARCHIVE_COLUMNS = "a.location, a.kind AS archive_kind, a.member, a.size AS archive_size, a.stamp"
_READABLE = f"""
    SELECT r.*, {ARCHIVE_COLUMNS} FROM records r JOIN archives a USING (archive_id)
    WHERE a.kind = 'archive' AND a.identity <> ALL (%(unreadable)s::uuid[])
"""
_USABLE = f"""{_READABLE} AND r.url_key = key AND (
    r.http_status BETWEEN 200 AND 299 OR r.kind = 'revisit' AND r.http_status = 304
    OR r.http_status IN (301, 302, 303, 307, 308) AND r.target IS NOT NULL
)"""
# Within one second a success comes before a redirect, which may lead back to the same URL.
_TIES = "r.http_status, r.archive_id DESC, r.record_offset, r.inner_offset"
_NEAREST = f"""
    SELECT nearest.* FROM unnest(%(keys)s::uuid[]) key, LATERAL (
        SELECT * FROM (
            ({_USABLE} AND r.captured_at <= %(moment)s ORDER BY r.captured_at DESC, {_TIES} LIMIT 1)
            UNION ALL
            ({_USABLE} AND r.captured_at > %(moment)s ORDER BY r.captured_at, {_TIES} LIMIT 1)
        ) either ORDER BY abs(extract(epoch FROM captured_at - %(moment)s)), captured_at LIMIT 1
    ) nearest
"""
_CONTENT = f"{_READABLE} AND r.kind = 'content' AND r.http_status BETWEEN 200 AND 299"


def identity_of(archive: Archive) -> UUID:
    return key_of(f"{archive.location}\0{archive.member}")


def archive_from(row: Row) -> Archive:
    return Archive(row.location, row.archive_kind, row.member, row.archive_size, row.stamp)


def entry_from(row: Row) -> Entry:
    return Entry(archive_from(row), *(getattr(row, name) for name in _ENTRY_COLUMNS))


def add_entries(connection: Connection, archive_id: int, entries: Iterable[Entry]) -> None:
    rows = (
        (archive_id, e.url and url_key(e.url), e.url and host_of(e.url), *(getattr(e, n) for n in _ENTRY_COLUMNS))
        for e in entries
    )
    copy_rows(connection, "records", ["archive_id", "url_key", "host", *_ENTRY_COLUMNS], rows)


class DatabaseIndex:
    """Lookups among all the archives that were ever indexed: a later file may refer to an earlier run's."""

    def __init__(self) -> None:
        self.unreadable: set[Archive] = set()

    def nearest(self, keys: Collection[UUID], moment: datetime) -> Mapping[UUID, Entry]:
        # Most keys are not held at all, and this much cheaper query says so.
        held = self._rows(
            "SELECT key FROM unnest(%(keys)s::uuid[]) key WHERE EXISTS (SELECT FROM records WHERE url_key = key)",
            keys=list(keys),
        )
        rows = self._rows(_NEAREST, keys=[row.key for row in held], moment=moment) if held else []
        return {row.url_key: entry_from(row) for row in rows}

    def with_digest(self, digest: str, key: UUID) -> Entry | None:
        same = f"{_CONTENT} AND r.payload_digest = %(digest)s"
        return self._first(f"({same} AND r.url_key = %(key)s) UNION ALL ({same})", digest=digest, key=key)

    def last_content(self, key: UUID, moment: datetime) -> Entry | None:
        earlier = (
            f"{_CONTENT} AND r.url_key = %(key)s AND r.captured_at <= %(moment)s ORDER BY r.captured_at DESC, {_TIES}"
        )
        return self._first(earlier, key=key, moment=moment)

    def _first(self, query: str, **values: object) -> Entry | None:
        return next(map(entry_from, self._rows(f"{query} LIMIT 1", **values)), None)

    def _rows(self, query: str, **values: object) -> list[Row]:
        with transaction() as connection:
            return connection.rows(query, {"unreadable": [identity_of(a) for a in self.unreadable], **values})

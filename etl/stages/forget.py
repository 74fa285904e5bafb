"""Deletes what is stored of a URL or a host, and keeps it out of later runs."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import groupby
from uuid import UUID

from etl.clean import clean
from etl.errors import PagecutError
from etl.records.archive import Entry
from etl.sources.blanking import blanked
from etl.stages.chunk import Chunk
from etl.stages.start import close_abandoned_runs
from etl.store.connection import Connection
from etl.store.database import transaction
from etl.store.files import Store
from etl.store.runs import get_run
from etl.web.urls import host_of, url_key

_MATCHES = "(url_key = %(key)s::uuid OR %(host)s::text IS NOT NULL AND within_host(host, %(host)s))"
_DELETE_ROWS = f"""
    CREATE TEMPORARY TABLE doomed ON COMMIT DROP AS SELECT url_key FROM urls WHERE {_MATCHES} ORDER BY 1;
    INSERT INTO unclean_urls SELECT url_key FROM doomed ON CONFLICT DO NOTHING;
    DELETE FROM run_metrics WHERE within_host(host, %(host)s);
    UPDATE inputs SET url = NULL, url_key = NULL, host = NULL, capture_id = NULL, chunk = NULL,
        source = CASE WHEN split_part(source, '?', 1) = split_part(url, '?', 1) THEN '' ELSE source END,
        reason = split_part(reason, ':', 1)
    WHERE {_MATCHES};
    DELETE FROM listed_urls WHERE {_MATCHES};
    DELETE FROM urls WHERE url_key IN (TABLE doomed);
    DELETE FROM pages WHERE url_key IN (TABLE doomed);
    DELETE FROM captures WHERE url_key IN (TABLE doomed)
"""


@dataclass(frozen=True, slots=True)
class Target:
    key: UUID | None
    host: str | None

    @classmethod
    def parse(cls, given: str) -> "Target":
        if "://" in given:
            return cls(url_key(given), None)
        if "/" in given or not (host := host_of(f"http://{given}")):
            raise PagecutError(f"{given}: give a URL with its scheme, or a host name alone")
        return cls(None, host)

    def matches(self, url: str) -> bool:
        return url_key(url) == self.key or bool(self.host and f".{host_of(url)}".endswith(f".{self.host}"))


def forget(target: Target) -> int:
    """Return how many captures were deleted. Files go first: until the rows do, it can be repeated."""
    close_abandoned_runs()
    values = {"key": target.key, "host": target.host}
    with transaction() as connection:
        connection.execute("SELECT pg_advisory_xact_lock(hashtextextended('pagecut forget', 0))")
        busy = f"SELECT run_id FROM inputs JOIN runs USING (run_id) WHERE state = 'running' AND {_MATCHES} LIMIT 1"
        if running := connection.value(busy, values):
            raise PagecutError(f"run {running} is working on it; try again when that has ended")
        connection.execute("INSERT INTO forgotten VALUES (%(key)s, %(host)s) ON CONFLICT DO NOTHING", values)
        _scrub_store(connection, target)
        _scrub_sources(connection, target)
        deleted = connection.execute(_DELETE_ROWS, values).rowcount
        last_run = connection.value("SELECT max(run_id) FROM stage_times WHERE stage = 'clean'")
    if last_run:
        clean(get_run(last_run).settings)  # so that the corpus keeps the filters it has
    return deleted


def allow_again(target: Target) -> bool:
    with transaction() as connection:
        query = "DELETE FROM forgotten WHERE url_key = %(key)s::uuid OR host = %(host)s"
        return bool(connection.execute(query, {"key": target.key, "host": target.host}).rowcount)


def _scrub_sources(connection: Connection, target: Target) -> None:
    for run_id, sources in connection.rows("SELECT run_id, sources FROM runs"):
        if (kept := [source for source in sources if not target.matches(source)]) != sources:
            connection.execute("UPDATE runs SET sources = %(kept)s WHERE run_id = %(id)s", {"kept": kept, "id": run_id})


def _scrub_store(connection: Connection, target: Target) -> None:
    store = Store()
    inputs = connection.rows(
        f"""
            SELECT run_id, chunk, kind, inputs, position FROM inputs JOIN chunks USING (run_id, chunk)
            WHERE {_MATCHES} AND kind <> 'layouts' ORDER BY run_id, chunk
        """,
        {"key": target.key, "host": target.host},
    )
    for (run_id, number, kind, count), rows in groupby(inputs, key=lambda row: row[:4]):
        _scrub_chunk(store, Chunk(get_run(run_id), number, kind, count), {row.position for row in rows}, target)


def _scrub_chunk(store: Store, chunk: Chunk, positions: Collection[int], target: Target) -> None:
    items = store.read_items(chunk.layouts) if store.exists(chunk.layouts) else []
    doomed = [item for item in items if item.position in positions]
    # A page may lie under another URL, to which its own redirects.
    offsets = {item.observation.record_offset for item in doomed if item.observation}
    late = [range(*item.late_fetches) for item in doomed]

    def in_warc(entry: Entry) -> bool:
        return entry.record_offset in offsets or target.matches(entry.url or "")

    def in_companion(entry: Entry) -> bool:
        return any(entry.record_offset in stretch for stretch in late) or target.matches(entry.url or "")

    for name, is_doomed in ((chunk.warc, in_warc), (chunk.companion_warc, in_companion)):
        if store.exists(name):
            with blanked(store.location(name), is_doomed) as copy:
                store.put(name, copy)
    if doomed:
        store.write_items(chunk.layouts, [item for item in items if item.position not in positions])

"""Deletes what is stored of a URL or a host, and keeps it out of later runs."""

from collections.abc import Collection

from sqlalchemy import Connection

from etl.db import forgetting as db
from etl.db.engine import transaction
from etl.db.expressions import lock_until_commit
from etl.db.forgetting import UrlOrHost
from etl.db.runs import get_run
from etl.errors import PagecutError
from etl.pipeline import close_abandoned_runs
from etl.records.archive import Entry
from etl.records.work import Chunk
from etl.sources.blanking import blanked
from etl.stages.clean import clean
from etl.store.files import Store
from etl.web.urls import host_of, url_key


def parse_target(given: str) -> UrlOrHost:
    if "://" in given:
        return UrlOrHost(url_key(given), None)
    host = host_of(f"http://{given}")
    if "/" in given or not host:
        raise PagecutError(f"{given}: give a URL with its scheme, or a host name alone")
    return UrlOrHost(None, host)


def forget(target: UrlOrHost) -> int:
    """Return how many captures were deleted. Files go first: until the rows do, it can be repeated."""
    close_abandoned_runs()
    with transaction() as connection:
        lock_until_commit(connection, "forget")
        if running := db.run_working_on(connection, target):
            raise PagecutError(f"run {running} is working on it; try again when that has ended")
        db.add_forgotten(connection, target)
        store = Store()
        for run_id, number, kind, inputs, positions in db.places_in_chunks(connection, target):
            _scrub_chunk(store, Chunk(get_run(run_id), number, kind, inputs), positions, target)
        _scrub_sources(connection, target)
        deleted = db.delete_rows(connection, target)
        last_run = db.last_cleaning_run(connection)
    if last_run:
        clean(get_run(last_run).settings)  # so that the corpus keeps the filters it has
    return deleted


def allow_again(target: UrlOrHost) -> bool:
    """Return whether it had been forgotten."""
    with transaction() as connection:
        return db.remove_forgotten(connection, target)


def _matches(target: UrlOrHost, url: str) -> bool:
    return f".{host_of(url)}".endswith(f".{target.host}") if target.host else url_key(url) == target.url_key


def _scrub_sources(connection: Connection, target: UrlOrHost) -> None:
    for run_id, sources in db.sources_of_runs(connection).items():
        kept = [source for source in sources if not _matches(target, source)]
        if kept != sources:
            db.set_sources(connection, run_id, kept)


def _scrub_chunk(store: Store, chunk: Chunk, positions: Collection[int], target: UrlOrHost) -> None:
    records = store.read_records(chunk.layouts) if store.exists(chunk.layouts) else []
    doomed = [record for record in records if record.position in positions]
    # A page may lie under another URL, to which its own redirects.
    offsets = {record.provenance.record_offset for record in doomed if record.provenance}
    late_stretches = [range(*record.late_records) for record in doomed]

    def in_warc(entry: Entry) -> bool:
        return entry.record_offset in offsets or _matches(target, entry.url or "")

    def in_late_warc(entry: Entry) -> bool:
        return any(entry.record_offset in stretch for stretch in late_stretches) or _matches(target, entry.url or "")

    for name, is_doomed in ((chunk.warc, in_warc), (chunk.late_warc, in_late_warc)):
        if store.exists(name):
            with blanked(store.location(name), is_doomed) as copy:
                store.put(name, copy)
    if doomed:
        store.write_records(chunk.layouts, [record for record in records if record.position not in positions])

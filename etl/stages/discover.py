"""The first stage: from a run's sources to its URLs and its archive files."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from itertools import chain, count
from typing import TYPE_CHECKING
from uuid import UUID

from etl.errors import PagecutError
from etl.keys import key_of
from etl.locations import is_web_url, open_file, reading
from etl.records.archive import Archive
from etl.records.capture import PageError, Resource
from etl.records.fetching import ListedUrl
from etl.sources.dated import paths_for_days
from etl.sources.files import ListFile, Unusable, files_of
from etl.sources.names import is_archive_name, is_listing_name, may_be_listing_name
from etl.store.connection import Connection
from etl.store.copying import copy_rows
from etl.store.database import transaction
from etl.store.records import identity_of
from etl.store.runs import Run, get_run, is_done, timed
from etl.web.media import is_html
from etl.web.urls import host_of, masked_source, url_key, without_credentials, without_secrets

if TYPE_CHECKING:
    from etl.fetch.fetcher import Fetcher

MOST_MAPPED_TASKS = 1024  # Airflow's default max_map_length
_PART_BYTES = 2**30
_FILE_COST_BYTES = 2**18  # opening a file costs about as much as reading this much of it
_MAX_LIST_BYTES = 2**30
_INPUT_COLUMNS = ("run_id", "position", "source", "url", "url_key", "host", "status", "reason")
_KNOWN = """
    SELECT EXISTS (SELECT FROM urls WHERE url_key = %(key)s AND page_id IS NOT NULL) AS is_page,
        (SELECT has_text FROM captures WHERE url_key = %(key)s ORDER BY captured_at DESC LIMIT 1) AS gave_text,
        EXISTS (SELECT FROM forgotten WHERE url_key = %(key)s OR within_host(%(host)s, host)) AS is_forgotten
"""
_DROP_FORGOTTEN = """
    DELETE FROM listed_urls l USING forgotten f
    WHERE source_key = %(source_key)s AND (l.url_key = f.url_key OR within_host(l.host, f.host))
"""


def discover(run_id: int, sources: Sequence[str]) -> list[int]:
    """Return the parts that `index` has to do. `sources` come as given, since the run's row has no credentials."""
    run = get_run(run_id)
    with transaction() as connection:
        if not is_done(connection, run_id, "discover"):
            with timed(run_id, "discover", connection=connection), _Discovery(run, connection) as discovery:
                positions = count(1)
                rows = ((run_id, next(positions), *row) for source in sources for row in discovery.inputs(source))
                copy_rows(connection, "inputs", _INPUT_COLUMNS, rows)
                _register(connection, run, list(discovery.archives))
        parts = "SELECT DISTINCT part FROM run_archives WHERE run_id = %(run_id)s AND part IS NOT NULL ORDER BY 1"
        return connection.values(parts, {"run_id": run_id})


class _Discovery(ExitStack):
    def __init__(self, run: Run, connection: Connection) -> None:
        super().__init__()
        self.archives: dict[Archive, None] = {}
        self._run, self._connection = run, connection

    def inputs(self, source: str) -> Iterator[tuple[object, ...]]:
        """Rows for URLs and for unusable files. Archives are gathered instead: their inputs come from their index."""
        if is_web_url(source):
            self._refuse_in_backfill(source)
            yield from map(_url_row, self._remembering(source.strip()))
            return
        paths = paths_for_days(source, self._run.settings.captured_from, self._run.settings.captured_before)
        for found in (found for path in paths for found in files_of(path, must_exist=path == source)):
            if isinstance(found, Archive):
                self.archives[found] = None
            elif isinstance(found, Unusable):
                yield found.location, None, None, None, found.status, found.reason
            else:
                yield from map(_url_row, self._local(found))

    def _local(self, file: ListFile) -> Iterator[ListedUrl]:
        from etl.sources.listings import listed_urls

        self._refuse_in_backfill(file.location)
        with reading(file.location), open_file(file.location) as opened:
            if opened.seek(0, 2) > _MAX_LIST_BYTES:
                raise PagecutError(f"{file.location}: not an archive, and over {_MAX_LIST_BYTES:,} bytes for a list")
            opened.seek(0)
            content = opened.read()
        return listed_urls(file.location, content, self._download)

    def _remembering(self, url: str) -> Iterator[ListedUrl]:
        """A remote source's URLs. Of a listing that cannot be read tonight, those that it last named."""
        values = {"source_key": key_of(without_credentials(url))}
        query = "SELECT listing, url, url_key FROM listed_urls WHERE source_key = %(source_key)s ORDER BY url"
        known = self._connection.rows(query, values)
        named: dict[UUID, ListedUrl] = {}
        unread: set[str] = set()
        for listed in self._remote(url, was_listing=bool(known)):
            yield listed
            if listed.is_unread_listing:
                unread.add(listed.url)
            elif not listed.fault and not listed.key:
                named.setdefault(url_key(listed.url), listed)
        read = {listed.source for listed in named.values()} - unread
        for row in known if unread else ():
            if row.listing not in read and row.url_key not in named:
                named[row.url_key] = ListedUrl(row.listing, row.url)
                yield named[row.url_key]
        self._connection.execute("DELETE FROM listed_urls WHERE source_key = %(source_key)s", values)
        rows = (
            (values["source_key"], key, listed.source, without_credentials(listed.url), host_of(listed.url))
            for key, listed in named.items()
        )
        copy_rows(self._connection, "listed_urls", ("source_key", "url_key", "listing", "url", "host"), rows)
        self._connection.execute(_DROP_FORGOTTEN, values)

    def _remote(self, url: str, was_listing: bool) -> Iterator[ListedUrl]:
        """Only its answer tells a page from a feed; but a URL that last gave a page need not be asked."""
        from etl.sources.listings import is_listing, listed_urls

        name, key = masked_source(url), url_key(url)
        if is_archive_name(url):
            raise PagecutError(f"{name}: archives are not fetched; download it, or give its s3:// URL")
        [known] = self._connection.rows(_KNOWN, {"key": key, "host": host_of(url)})
        page = ListedUrl(name, without_secrets(url), key=key)
        must_be_listing = was_listing or is_listing_name(url)
        has_secret = page.url != url  # it is not stored, so only this stage can use it
        if known.is_forgotten or (known.gave_text and not (was_listing or may_be_listing_name(url) or has_secret)):
            yield page
            return
        try:
            if is_listing(answer := self._download(url)):
                entries = listed_urls(url, answer.body, self._download)
                if first := next(entries, None):
                    yield from chain([first], entries)
                elif was_listing:
                    yield ListedUrl(name, name, "listing unread: it names no URL any more")
            elif must_be_listing:
                yield ListedUrl(name, name, "listing unread: the answer is no list, sitemap or feed")
            else:
                yield page if known.is_page or is_html(answer.content_type, answer.body) else replace(page, url=name)
        except PageError as error:
            if must_be_listing:
                yield ListedUrl(name, name, f"listing unread: {error}")
            else:  # `fetch` gives the URL its outcome, and records a 404
                yield page if known.is_page else replace(page, url=name)
        except PagecutError as error:
            yield ListedUrl(name, name, f"unreadable list: {error}")

    def _refuse_in_backfill(self, source: str) -> None:
        if self._run.kind == "backfill":
            raise PagecutError(
                f"{masked_source(source)}: not an archive or a saved page; a backfill fetches nothing,"
                " so give URLs and lists to pagecut_nightly"
            )

    def _download(self, url: str) -> Resource:
        return self._fetcher.download(url)

    @cached_property
    def _fetcher(self) -> "Fetcher":
        from etl.fetch.fetcher import Fetcher

        return self.enter_context(Fetcher(self._run.settings, self._run.run_id, self._run.started_at))


def _url_row(listed: ListedUrl) -> tuple[object, ...]:
    source, url = without_credentials(listed.source), without_credentials(listed.url)
    if listed.fault:
        return source, url, None, host_of(url) or None, "failed", without_credentials(listed.fault)
    return source, url, listed.key or url_key(url), host_of(url), None, None


def _register(connection: Connection, run: Run, archives: list[Archive]) -> None:
    """Record the files, and share those that are new or changed among parts of about equal size."""
    if not archives:
        return
    connection.execute(
        "CREATE TEMPORARY TABLE found (identity uuid, location text, member text, kind text, stamp text,"
        " size bigint) ON COMMIT DROP"
    )
    rows = {identity_of(a): (identity_of(a), a.location, a.member, a.kind, a.stamp, a.size) for a in archives}
    copy_rows(connection, "found", ("identity", "location", "member", "kind", "stamp", "size"), rows.values())
    connection.execute(
        """
            ANALYZE found;
            INSERT INTO archives AS a (identity, location, member, kind, stamp, size)
            SELECT * FROM found f
            WHERE NOT EXISTS (SELECT FROM archives WHERE (identity, stamp, kind) = (f.identity, f.stamp, f.kind))
            ORDER BY location, member
            ON CONFLICT (identity) DO UPDATE
            SET stamp = excluded.stamp, size = excluded.size, kind = excluded.kind, indexed = false
            WHERE (a.stamp, a.kind) <> (excluded.stamp, excluded.kind);

            WITH costed AS (
                SELECT archive_id, indexed, CASE WHEN indexed THEN 0 ELSE a.size + %(file_cost)s END AS cost
                FROM archives a JOIN found USING (identity)
            ), whole AS (
                SELECT sum(cost) AS cost,
                    least(%(most)s, greatest(%(workers)s, ceil(sum(cost) / %(part_bytes)s))) AS parts
                FROM costed
            )
            INSERT INTO run_archives (run_id, archive_id, part)
            SELECT %(run_id)s, archive_id, CASE WHEN NOT indexed THEN
                floor((sum(c.cost) OVER (ORDER BY archive_id) - c.cost / 2.0) * parts / whole.cost) END
            FROM costed c, whole
        """,
        {
            "run_id": run.run_id,
            "file_cost": _FILE_COST_BYTES,
            "part_bytes": _PART_BYTES,
            "most": MOST_MAPPED_TASKS,
            "workers": run.settings.worker_count,
        },
    )

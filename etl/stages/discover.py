"""The first stage: from a run's sources to its URLs and its archive files."""

import logging
import os
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace

from sqlalchemy import Connection

from etl.db.archives import archives_of_run, parts_to_index, register_archives
from etl.db.engine import transaction
from etl.db.judging import mark_listing
from etl.db.recipes import RunRecipes
from etl.db.runs import Interval, earlier_intervals, get_run, is_done, record_seconds
from etl.db.sources import ListingRead, NewInputs, SourceHistory, reconcile_listing, source_history
from etl.errors import PagecutError, PageError
from etl.fetch.fetcher import Fetcher
from etl.locations import is_web_url, open_file, reading
from etl.records.archive import Archive
from etl.records.fetching import ListedUrl
from etl.records.work import MOST_MAPPED_TASKS, Run
from etl.sources.dated import paths_for_days
from etl.sources.files import ListFile, Unusable, files_of
from etl.sources.listings import is_listing, is_sitemap_or_feed, listed_urls
from etl.sources.names import is_archive_name, is_listing_name, may_be_listing_name
from etl.web.media import is_html
from etl.web.urls import masked_source, url_key, without_credentials, without_secrets
from etl.worker import fetcher_for

log = logging.getLogger(__name__)

_MAX_LIST_BYTES = 2**30


def discover(run_id: int, sources: Sequence[str]) -> list[int]:
    """Return the parts that `index` has to do. `sources` come as given, since the run's row has no credentials."""
    run, started = get_run(run_id), time.perf_counter()
    with transaction() as connection:
        if is_done(connection, run_id, "discover"):
            return parts_to_index(connection, run_id)
        intervals = earlier_intervals(connection, run)
    with fetcher_for(run) as fetcher, closing(NewInputs(run_id)) as inputs:
        discovery = _Discovery(run, fetcher, inputs)
        for source in sources:
            log.info("Reading the source %s", masked_source(source))
            discovery.add(source)
            discovery.add_late_archives(source, intervals)
        with transaction() as connection:
            if not is_done(connection, run_id, "discover"):
                discovery.write(connection)
                record_seconds(connection, run_id, {"discover": time.perf_counter() - started})
            return parts_to_index(connection, run_id)


class _Discovery:
    """URLs and unusable files become inputs. Archives are only gathered: their inputs come from their index."""

    def __init__(self, run: Run, fetcher: Fetcher, inputs: NewInputs) -> None:
        self._run, self._fetcher, self._inputs = run, fetcher, inputs
        self._recipes = RunRecipes(run)
        self._archives: list[Archive] = []
        self._listings: list[ListingRead] = []

    def add(self, source: str) -> None:
        if is_web_url(source):
            self._add_remote(source.strip())
            return
        settings = self._run.settings
        for path in paths_for_days(source, settings.captured_from, settings.captured_before):
            for found in files_of(path, must_exist=path == source):
                if isinstance(found, Archive):
                    self._archives.append(found)
                elif isinstance(found, Unusable):
                    self._inputs.add(found.location, None, None, found.status, found.reason)
                else:
                    self._add_list(found)

    def add_late_archives(self, source: str, intervals: Sequence[Interval]) -> None:
        """The files under a dated source that the runs of earlier intervals did not have."""
        for interval in intervals:
            paths = [path for path in paths_for_days(source, interval.start, interval.end) if path != source]
            found = {each for path in paths for each in files_of(path, must_exist=False) if isinstance(each, Archive)}
            self._archives += found - archives_of_run(interval.run_id) if found else ()

    def write(self, connection: Connection) -> None:
        run_id, workers = self._run.run_id, self._run.settings.worker_count
        self._inputs.write(connection)
        for listing in self._listings:
            reconcile_listing(connection, run_id, listing)
            mark_listing(connection, url_key(listing.source))
        register_archives(connection, run_id, self._archives, least_parts=workers, most_parts=MOST_MAPPED_TASKS)

    def _add_url(self, listed: ListedUrl) -> None:
        source, url = without_credentials(listed.source), without_credentials(listed.url)
        if listed.fault:
            self._inputs.add(source, url, None, "failed", without_credentials(listed.fault))
        else:
            self._inputs.add(source, url, listed.key or url_key(url))

    def _add_list(self, file: ListFile) -> None:
        self._refuse_in_backfill(file.location)
        with reading(file.location), open_file(file.location) as opened:
            if opened.seek(0, os.SEEK_END) > _MAX_LIST_BYTES:
                raise PagecutError(f"{file.location}: not an archive, and over {_MAX_LIST_BYTES:,} bytes for a list")
            opened.seek(0)
            content = opened.read()
        entries = listed_urls(file.location, content, self._fetcher.download)
        if is_sitemap_or_feed(file.location, content):
            self._add_listing(file.location, entries)
        else:
            for listed in entries:
                self._add_url(listed)

    def _add_remote(self, url: str) -> None:
        self._refuse_in_backfill(url)
        if is_archive_name(url):
            raise PagecutError(f"{masked_source(url)}: archives are not fetched; download it, or give its s3:// URL")
        self._add_listing(url, self._remote_urls(url, source_history(url, self._recipes.for_url(url).recipe_id)))

    def _add_listing(self, source: str, entries: Iterable[ListedUrl]) -> None:
        """Note how far it was read: the known URLs of what went unread stand in for it."""
        read, first_position = ListingRead(source), self._inputs.next_position
        for listed in entries:
            self._add_url(listed)
            if listed.is_unread_listing:
                log.warning("%s: %s", listed.url, listed.fault)
                read.unread.add(listed.url)
            elif not listed.fault and not listed.key:
                read.named_urls.add(listed.source)
        if read.unread or read.named_urls:
            self._listings.append(replace(read, positions=range(first_position, self._inputs.next_position)))

    def _remote_urls(self, url: str, history: SourceHistory) -> Iterator[ListedUrl]:
        """Only its answer tells a page from a feed; but a URL that last gave a page need not be asked."""
        name = masked_source(url)
        page = ListedUrl(name, without_secrets(url), key=url_key(url))
        has_secret = page.url != url  # it is not stored, so only this stage can use it
        must_be_asked = history.was_listing or may_be_listing_name(url) or has_secret
        if history.is_forgotten or (history.last_gave_text and not must_be_asked):
            yield page
            return

        must_be_listing = history.was_listing or is_listing_name(url)
        doubtful_page = page if history.has_page else replace(page, url=name)  # it may be a feed, with a secret
        try:
            answer = self._fetcher.download(url)
            if is_listing(answer):
                is_empty = True
                for listed in listed_urls(url, answer.body, self._fetcher.download):
                    is_empty = False
                    yield listed
                if is_empty and history.was_listing:
                    yield ListedUrl(name, name, "listing unread: it names no URL any more")
            elif must_be_listing:
                yield ListedUrl(name, name, "listing unread: the answer is no list, sitemap or feed")
            else:
                yield page if is_html(answer.content_type, answer.body) else doubtful_page
        except PageError as error:
            # Of a page, `fetch` gives the outcome, and records a 404.
            yield ListedUrl(name, name, f"listing unread: {error}") if must_be_listing else doubtful_page
        except PagecutError as error:
            yield ListedUrl(name, name, f"unreadable list: {error}")

    def _refuse_in_backfill(self, source: str) -> None:
        if self._run.kind == "backfill":
            raise PagecutError(
                f"{masked_source(source)}: not an archive or a saved page; a backfill fetches nothing,"
                " so give URLs and lists to pagecut_nightly"
            )
